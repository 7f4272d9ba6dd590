<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.agentbridge</groupId>
    <artifactId>agent-bridge</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>examples</artifactId>
  <name>Agent Bridge examples</name>
  <description>Small programs that embed the SDK.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.agentbridge</groupId>
      <artifactId>bridge-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.agentbridge</groupId>
      <artifactId>bridge-agents</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.agentbridge</groupId>
      <artifactId>bridge-isolation</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
