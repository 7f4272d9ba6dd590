package dev.agentbridge.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The package ships the manual without the source, so no link may lead out of the manual. */
class ManualLinksTest {
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]+)");

    @Test
    void everyLinkLeadsToAFileOfThePackage() throws IOException {
        List<Path> shipped;
        try (Stream<Path> docs = Files.walk(Path.of("../docs"))) {
            shipped = Stream.concat(docs, Stream.of(Path.of("../README.md"), Path.of("../LICENSE")))
                    .toList();
        }
        for (Path page :
                shipped.stream().filter(file -> file.toString().endsWith(".md")).toList()) {
            assertThat(LINK.matcher(Files.readString(page))
                            .results()
                            .map(link -> page.resolveSibling(link.group(1)).normalize()))
                    .as(page.toString())
                    .isSubsetOf(shipped);
        }
    }
}
