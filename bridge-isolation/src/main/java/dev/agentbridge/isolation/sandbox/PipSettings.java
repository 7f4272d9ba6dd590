package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.isolation.network.OwnersProxy;
import dev.agentbridge.isolation.network.Registry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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

    private PipSettings() {}

    static void restate(BoxSetup box) throws IOException {
        Path home = box.home().path();
        Path usual = box.environment()
                .path("XDG_CONFIG_HOME")
                .orElse(home.resolve(".config"))
                .resolve("pip/pip.conf");
        Path older = home.resolve(".pip/pip.conf");
        List<MatchResult> lines = read(box.environment().path("PIP_CONFIG_FILE").orElse(usual));
        List<MatchResult> olderLines = read(older);
        box.environment().remove("PIP_CONFIG_FILE");
        String proxy = Stream.concat(
                        Stream.of(box.variable("PIP_PROXY")),
                        Stream.concat(lines.stream(), olderLines.stream())
                                .filter(line -> "proxy".equals(line.group(1)))
                                .map(line -> line.group(2)))
                .filter(address -> !address.isEmpty())
                .findFirst()
                .orElse("");
        OwnersProxy own = OwnersProxy.of(proxy, proxy, "", "pip's proxy");
        if (!own.isDirect()) {
            box.environment().set("PIP_PROXY", "http://127.0.0.1:" + box.exits().proxy(own));
        }
        write(box, usual, lines, own);
        write(box, older, olderLines, own);
    }

    /** A value may go on over indented lines. */
    private static List<MatchResult> read(Path file) {
        String text = Files.isRegularFile(file) ? Disk.read(file).orElse("") : "";
        return text.replace("\uFEFF", "")
                .replaceAll("\\R\\h+(?![\\w-]+\\h*=|[#;\\[])", " ")
                .lines()
                .map(line -> KEPT.matcher(line.strip()))
                .filter(Matcher::matches)
                .map(Matcher::toMatchResult)
                .toList();
    }

    private static void write(BoxSetup box, Path file, List<MatchResult> lines, OwnersProxy proxy) throws IOException {
        StringBuilder text = new StringBuilder();
        for (MatchResult line : lines) {
            if ("cert".equals(line.group(1))) {
                box.pathIn(line.group(2)).ifPresent(box::trust);
            }
            if (!"proxy".equals(line.group(1))) {
                text.append(Pattern.compile("(?i)https?://\\S+")
                                .matcher(line.group())
                                .replaceAll(address -> Matcher.quoteReplacement(Registry.at(address.group(), Map.of())
                                        .filter(Registry::isPrivate)
                                        .map(index ->
                                                box.exits().relay(index, proxy).toString())
                                        .orElse(BoxEnvironment.withoutPasswords(address.group())))))
                        .append('\n');
            }
        }
        if (!lines.isEmpty()) {
            box.home().write(file, text.toString());
        }
    }
}
