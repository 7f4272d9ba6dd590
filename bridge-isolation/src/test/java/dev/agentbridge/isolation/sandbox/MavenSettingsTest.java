package dev.agentbridge.isolation.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MavenSettingsTest {
    private final List<String> warnings = new ArrayList<>();

    @TempDir
    Path home;

    @Test
    void mirrorsAreKeptAndPasswordsAreNot() throws IOException {
        MavenSettings settings = read("\uFEFF\r\n" + """
                <?xml version="1.0"?>
                <settings xmlns="urn:example"><!-- mine -->
                  <localRepository>${user.home}/${env.CACHE}</localRepository>
                  <servers><server><password>hunter2</password></server></servers>
                  <mirrors><mirror><url>https://me:hunter2@repo.example.org/?a&amp;b</url></mirror></mirrors>
                  <profiles><profile><id>own</id><properties><token>hunter2</token></properties></profile></profiles>
                </settings>""");

        assertThat(settings.restated())
                .contains("<url>https://repo.example.org/?a&amp;b</url>", "<id>own</id>")
                .doesNotContain("hunter2");
        assertThat(settings.localRepository(home, Map.of("CACHE", "jars"))).contains(home.resolve("jars"));
        assertThat(warnings).isEmpty();
    }

    @Test
    void aBrokenFileIsNamed() throws IOException {
        assertThat(read("<settings><mirrors>").restated()).doesNotContain("mirrors");
        assertThat(warnings).singleElement().asString().contains("settings.xml", "not valid XML");
    }

    private MavenSettings read(String text) throws IOException {
        return MavenSettings.read(Files.writeString(home.resolve("settings.xml"), text), warnings::add);
    }
}
