package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.isolation.git.PrivateRepository;
import dev.agentbridge.isolation.network.OwnersProxy;
import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Restates, for a box, what the owner's git ignores everywhere and how it reaches servers. Helpers and headers hold tokens, and ssh has no network, so those are left out. */
final class GitSettings {
    private static final String DEFAULTS =
            "[user]\nname = Agent Bridge\nemail = agent-bridge@localhost\n[safe]\ndirectory = *\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
    private static final String WANTED =
            "^(core\\.(excludes|attributes)file|http\\.(.*\\.)?(proxy|sslcainfo|sslcapath)|url\\.https?://.*\\.insteadof)$";

    private GitSettings() {}

    static void restate(BoxSetup box) throws IOException {
        Path home = box.home().path();
        Path folder = box.environment()
                .path("XDG_CONFIG_HOME")
                .orElse(home.resolve(".config"))
                .resolve("git");
        Stream.of("ignore", "attributes").map(folder::resolve).forEach(box::bringAlong);
        StringBuilder text = new StringBuilder(DEFAULTS);
        for (Map.Entry<String, String> setting : owners(box.context())) {
            String key = setting.getKey();
            String value = setting.getValue();
            if (key.endsWith(".proxy")) {
                OwnersProxy own = OwnersProxy.of(
                        value, value, box.variable("NO_PROXY"), "git's " + BoxEnvironment.withoutPasswords(key));
                value = "http://127.0.0.1:" + box.exits().proxy(value.isEmpty() ? OwnersProxy.BYPASSED : own);
            } else if (!key.startsWith("url.")) {
                box.pathIn(value).ifPresent(box::bringAlong);
            }
            if (!value.isEmpty()) {
                text.append(PrivateRepository.setting(
                        BoxEnvironment.withoutPasswords(key), BoxEnvironment.withoutPasswords(value)));
            }
        }
        box.home().write(home.resolve(".gitconfig"), text.toString());
    }

    private static List<Map.Entry<String, String>> owners(SandboxProvider.Context context) {
        return Platform.OS.findProgram("git", context.ownerEnvironment()).isEmpty()
                ? List.of()
                : Git.in(context.workspace(), context.ownerEnvironment(), context.supervision())
                        .settings(WANTED);
    }
}
