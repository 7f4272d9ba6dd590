package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.isolation.network.Exits;
import dev.agentbridge.spi.SandboxNeeds;
import dev.agentbridge.spi.SandboxProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The parts of a box that is being prepared, with which each tool's settings are restated. Not thread-safe. */
record BoxSetup(
        SandboxProvider.Context context,
        Mounts mounts,
        PrivateHome home,
        BoxEnvironment environment,
        ToolChains tools,
        Exits exits) {
    private static final Pattern HARMLESS = Pattern.compile("(?i).*\\.(md|mdx|mdc|txt|sh|bash|[cm]?[jt]s|py|rb|jar)");
    private static final Pattern SECRET =
            Pattern.compile("(?i)secret|token|key|credential|passw|(?<![a-z])env(?![a-z])|^\\.(bash|zsh|profile)");
    private static final long LARGEST_SCRIPT = 1 << 20;

    /** Shows a file that a setting names, or else warns of it. */
    void bringAlong(Path file) {
        if (Files.exists(file) && !tools.show(file)) {
            warnOfMissing(file);
        }
    }

    /** Does nothing if the owner has opened the file. */
    void warnOfMissing(Path file) {
        if (Files.exists(file)
                && !mounts.shows(file)
                && mounts.backing(file).filter(Files::exists).isEmpty()
                && !isOpened(file)) {
            context.warn("your settings name " + file
                    + ", which the sandbox lacks; if the task may read it, list it in sandbox.read");
        }
    }

    /** Names settings that do not apply inside, if this box's command uses their tool and fails. */
    void leftOutFor(String tool, String settings) {
        if (context.needs().equals(SandboxNeeds.NONE)
                && String.join(" ", context.command()).contains(tool)) {
            context.suspectLack("the sandbox leaves out " + settings
                    + ", which may hold secrets; if the build needs that, list the file in sandbox.read");
        }
    }

    /** Shows a script or instructions that an agent's settings name, without the agent's keys. Any other file may be a secret, and is only named. */
    void bringAlongIfHarmless(Path file) throws IOException {
        String name = String.valueOf(file.getFileName());
        if (mounts.shows(file) || mounts.backing(file).filter(Files::exists).isPresent()) {
            return;
        }
        if (!Files.isRegularFile(file)
                || SECRET.matcher(name).find()
                || !(Files.isExecutable(file) || HARMLESS.matcher(name).matches())) {
            warnOfMissing(file);
            return;
        }
        bringAlong(file);
        String text = Files.size(file) > LARGEST_SCRIPT ? "" : Disk.read(file).orElse("");
        if (mounts.shows(file) && !context.needs().withoutKeys(text).equals(text)) {
            Path copy = Files.writeString(
                    context.scratch().resolve(Disk.randomId()), context.needs().withoutKeys(text));
            Files.setPosixFilePermissions(copy, Files.getPosixFilePermissions(file));
            mounts.replaceReadOnly(file, copy);
        }
    }

    /** Whether the owner lets the task read a file as it is. */
    boolean isOpened(Path file) {
        return Stream.of(context.readable(), context.writable(), List.of(context.root()))
                .flatMap(List::stream)
                .anyMatch(Platform.real(file)::startsWith);
    }

    /** Lets the box and the relay trust the authorities in a file or a folder. */
    void trust(Path certificates) {
        bringAlong(certificates);
        exits.certificates().add(certificates);
    }

    void trust(JavaOptions options) {
        options.path(JavaOptions.TRUST_STORE).ifPresent(store -> {
            bringAlong(store);
            String password = options.get(JavaOptions.TRUST_STORE + "Password");
            exits.certificates().addJavaStore(store, password);
        });
    }

    /** The path that a setting names, which may start at the home. Empty if it is relative. */
    Optional<Path> pathIn(String setting) {
        return Optional.of(setting)
                .filter(text -> text.matches("~?/.*"))
                .map(text -> home.path().resolve(text.replaceFirst("^~/+", "")));
    }

    /** The value of a variable outside, in either case, or none. */
    String variable(String name) {
        return Stream.of(name, name.toLowerCase(Locale.ROOT))
                .map(context.environment()::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse("");
    }
}
