package dev.agentbridge.cli.review;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The page's own files, and the libraries that it takes from the class path. They hold no data. Immutable. */
final class PageFiles {
    record File(String type, String text) {}

    private static final List<String> MODULES = List.of(
            "apply",
            "approval",
            "board",
            "card",
            "dialog",
            "diff",
            "elements",
            "followup",
            "highlight",
            "page",
            "place",
            "plans",
            "search",
            "server",
            "view");

    private static final String PRISM = "prismjs/1.30.0/components/prism-%s.min.js";
    private static final String WORD_DIFF = "diff/5.1.0/dist/diff.min.js";

    /** Each comes after those that it extends. */
    private static final String PRISM_PARTS =
            "core markup css clike javascript typescript jsx tsx java kotlin groovy scala c cpp csharp go rust swift python ruby bash json yaml toml properties sql docker makefile";

    private final Map<String, File> byPath = new HashMap<>();

    PageFiles() {
        byPath.put("/", new File("text/html", own("index.html")));
        Stream.of("page.css", "diff.css").forEach(name -> byPath.put("/" + name, new File("text/css", own(name))));
        MODULES.forEach(name -> byPath.put("/" + name + ".js", new File("text/javascript", own(name + ".js"))));
        byPath.put(
                "/libraries.js",
                new File(
                        "text/javascript",
                        Stream.concat(Stream.of(PRISM_PARTS.split(" ")).map(PRISM::formatted), Stream.of(WORD_DIFF))
                                .map(PageFiles::library)
                                .collect(joining(";\n"))));
    }

    Optional<File> at(String path) {
        return Optional.ofNullable(byPath.get(path));
    }

    private static String own(String name) {
        return read(name, PageFiles.class.getResourceAsStream(name));
    }

    private static String library(String name) {
        return read(name, PageFiles.class.getClassLoader().getResourceAsStream("META-INF/resources/webjars/" + name));
    }

    private static String read(String name, @Nullable InputStream found) {
        try (InputStream in = requireNonNull(found, name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
