package dev.agentbridge.isolation.sandbox;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Restates, for a box, which registries the owner's npm and pip use. Their files hold tokens too, so only known lines are taken. */
final class RegistrySettings {
    private static final Pattern NPM_LINE = Pattern.compile(
            "((@[^:]+:)?registry|strict-ssl|offline|prefer-offline|cafile|legacy-peer-deps|ignore-scripts|audit|fund)\\s*=.*");
    private static final Pattern PIP_LINE =
            Pattern.compile("\\[.*]|((extra[-_])?index[-_]url|trusted[-_]host|cert)\\s*[=:].*");

    private RegistrySettings() {}

    static void restate(PrivateHome home, BoxEnvironment environment) throws IOException {
        Path npm = home.path().resolve(".npmrc");
        restate(environment.path("NPM_CONFIG_USERCONFIG").orElse(npm), NPM_LINE, home, npm);
        Path pip = environment
                .path("XDG_CONFIG_HOME")
                .orElse(home.path().resolve(".config"))
                .resolve("pip/pip.conf");
        Path olderPip = home.path().resolve(".pip/pip.conf");
        restate(environment.path("PIP_CONFIG_FILE").orElse(pip), PIP_LINE, home, pip);
        restate(olderPip, PIP_LINE, home, olderPip);
        environment.remove("NPM_CONFIG_USERCONFIG|PIP_CONFIG_FILE");
    }

    static String withoutPasswords(String text) {
        return text.replaceAll("://[^/\\s]*@", "://");
    }

    private static void restate(Path owners, Pattern wanted, PrivateHome home, Path inside) throws IOException {
        if (Files.isRegularFile(owners)) {
            home.write(
                    inside,
                    Disk.read(owners)
                            .orElse("")
                            .replace("\uFEFF", "")
                            .lines()
                            .map(String::strip)
                            .filter(wanted.asMatchPredicate())
                            .map(line -> withoutPasswords(line) + "\n")
                            .collect(joining()));
        }
    }
}
