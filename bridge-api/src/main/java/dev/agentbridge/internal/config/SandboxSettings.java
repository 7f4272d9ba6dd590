package dev.agentbridge.internal.config;

import jakarta.validation.constraints.Pattern;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.hibernate.validator.constraints.Range;

/**
 * The configuration's {@code sandbox}: whether tasks run there by default, and their standing access.
 *
 * @param hosts names in lower case, each of which may start with {@code *.}
 */
public record SandboxSettings(
        Optional<Boolean> enabled,
        List<Path> read,
        List<Path> write,
        List<Path> caches,
        List<
                        @Pattern(
                                regexp = SandboxSettings.HOST,
                                message =
                                        "must list names such as repo.example.org or *.example.org, with no port or path")
                        String>
                hosts,
        List<@Range(min = 1024, max = 65_535, message = "must list ports from {min} to {max}") Integer> ports) {
    static final String HOST = "(?:\\*\\.)?[a-z0-9][a-z0-9._-]{0,252}";

    static SandboxSettings read(Section section, Map<String, String> environment) {
        return new SandboxSettings(
                section.flag("enabled"),
                section.paths("read", environment).orElse(List.of()),
                section.paths("write", environment).orElse(List.of()),
                section.paths("caches", environment).orElse(List.of()),
                section.list("hosts").orElse(List.of()).stream()
                        .map(host -> host.strip().toLowerCase(Locale.ROOT).replaceFirst("\\.$", ""))
                        .toList(),
                section.numbers("ports"));
    }

    /** Whether a task must not run if it cannot have a box. */
    public boolean isRequired() {
        return enabled.orElse(false);
    }

    /** These settings under those of a workspace, whose lists add to them. */
    SandboxSettings with(SandboxSettings more) {
        return new SandboxSettings(
                more.enabled.or(() -> enabled),
                both(read, more.read),
                both(write, more.write),
                both(caches, more.caches),
                both(hosts, more.hosts),
                both(ports, more.ports));
    }

    private static <T> List<T> both(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).distinct().toList();
    }
}
