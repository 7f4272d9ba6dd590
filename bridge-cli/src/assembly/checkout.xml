<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>checkout</id>
  <includeBaseDirectory>false</includeBaseDirectory>
  <componentDescriptors>
    <componentDescriptor>launchers.xml</componentDescriptor>
  </componentDescriptors>
</assembly>
