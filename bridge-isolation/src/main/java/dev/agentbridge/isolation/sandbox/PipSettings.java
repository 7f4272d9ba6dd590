package dev.agentbridge.isolation.sandbox;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.isolation.network.OwnersProxy;
import dev.agentbridge.isolation.network.Registry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Restates, for a box, which indexes, proxy and certificates the owner's pip uses. An index's password stays outside, in the relay. */
final class PipSettings {
    private static final Pattern KEPT =
            Pattern.compile("\\[.*]|((?:extra[-_])?index[-_]url|trusted[-_]host|cert|proxy)\\s*[=:]\\s*(.*)");
    private static final Pattern WITH_PASSWORD = Pattern.compile("(?i)https?://[^/\\s,|]*@[^/\\s,|]+");
    private static final Path OF_THE_SYSTEM = Path.of("/etc/pip.conf");

    /** Go's proxies are written in the same way, and no lock file of either tool records them. */
    private static final List<String> VARIABLES = List.of("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "GOPROXY");

    private PipSettings() {}

    static void restate(BoxSetup box) throws IOException {
        Path home = box.home().path();
        Path usual = box.environment()
                .path("XDG_CONFIG_HOME")
                .orElse(home.resolve(".config"))
                .resolve("pip/pip.conf");
        // Strongest first.
        Map<Path, List<MatchResult>> files = new LinkedHashMap<>();
        files.put(usual, read(box.environment().path("PIP_CONFIG_FILE").orElse(usual)));
        Stream.of(home.resolve(".pip/pip.conf"), OF_THE_SYSTEM).forEach(file -> files.put(file, read(file)));
        box.environment().remove("PIP_CONFIG_FILE");
        Stream<String> proxies = files.values().stream()
                .flatMap(List::stream)
                .filter(line -> "proxy".equals(line.group(1)))
                .map(line -> line.group(2));
        String proxy = Stream.concat(Stream.of(box.variable("PIP_PROXY")), proxies)
                .filter(address -> !address.isEmpty())
                .findFirst()
                .orElse("");
        OwnersProxy own = OwnersProxy.of(proxy, proxy, "", "pip's proxy");
        if (!own.isUnset()) {
            box.environment().set("PIP_PROXY", "http://127.0.0.1:" + box.exits().proxy(own));
        }
        VARIABLES.stream()
                .filter(box.context().environment()::containsKey)
                .forEach(name -> box.environment().set(name, relayed(box.variable(name), box, own)));
        for (Map.Entry<Path, List<MatchResult>> file : files.entrySet()) {
            file.getValue().stream()
                    .filter(line -> "cert".equals(line.group(1)))
                    .forEach(line -> box.pathIn(line.group(2)).ifPresent(box::trust));
            String text = file.getValue().stream()
                    .filter(line -> !"proxy".equals(line.group(1)))
                    .map(line -> line.group() + "\n")
                    .collect(joining());
            // The system's file is there anyway, and is replaced only if it has to be.
            if (file.getKey().equals(OF_THE_SYSTEM)
                    ? (!own.isUnset() && !text.isEmpty())
                            || WITH_PASSWORD.matcher(text).find()
                    : !text.isEmpty()) {
                box.home().write(file.getKey(), relayed(text, box, own));
            }
        }
    }

    /** A value may go on over indented lines. */
    private static List<MatchResult> read(Path file) {
        String text = Files.isRegularFile(file) && Files.isReadable(file)
                ? Disk.read(file).orElse("")
                : "";
        return text.replace("\uFEFF", "")
                .replaceAll("\\R\\h+(?![\\w-]+\\h*=|[#;\\[])", " ")
                .lines()
                .map(line -> KEPT.matcher(line.strip()))
                .filter(Matcher::matches)
                .map(Matcher::toMatchResult)
                .toList();
    }

    /** The relay stands for the whole host, since an index keeps its files beside its lists, and pip sends them the password too. */
    private static String relayed(String text, BoxSetup box, OwnersProxy proxy) {
        return WITH_PASSWORD
                .matcher(text)
                .replaceAll(origin -> Matcher.quoteReplacement(Registry.at(origin.group(), Map.of())
                        .map(index -> box.exits().relay(index, proxy).toString())
                        .orElse(BoxEnvironment.withoutPasswords(origin.group()))));
    }
}
