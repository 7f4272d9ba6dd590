package dev.agentbridge.isolation.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.isolation.network.OwnersProxy;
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
    void aFileIsReadAsPeopleSaveIt() throws IOException {
        MavenSettings settings = read("\uFEFF\r\n" + """
                <?xml version="1.0"?>
                <settings xmlns="urn:example"><!-- mine -->
                  <localRepository>${user.home}/${env.CACHE}</localRepository>
                  <servers><server><password>hunter2</password></server></servers>
                  <mirrors><mirror><url>https://me:hunter2@repo.example.org/?a&amp;b</url></mirror></mirrors>
                  <profiles><profile><id>own</id><properties><token>hunter2</token></properties></profile></profiles>
                </settings>""");

        assertThat(settings.localRepository()).contains(home.resolve("jars"));
        assertThat(settings.hasServers()).isTrue();
        assertThat(warnings).isEmpty();
    }

    @Test
    void aBrokenFileIsNamed() throws IOException {
        assertThat(read("<settings><servers><server>").hasServers()).isFalse();
        assertThat(warnings).singleElement().asString().contains("settings.xml", "not valid XML");
    }

    private MavenSettings read(String text) throws IOException {
        return MavenSettings.read(
                List.of(Files.writeString(home.resolve("settings.xml"), text)),
                Map.of("HOME", home.toString(), "CACHE", "jars"),
                OwnersProxy.of(Map.of()),
                warnings::add);
    }
}
