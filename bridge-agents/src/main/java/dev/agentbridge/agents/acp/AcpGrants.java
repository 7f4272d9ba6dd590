package dev.agentbridge.agents.acp;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentbridge.agents.internal.PermissionLevel;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.StreamSupport;

/**
 * A run's grants, applied by answering "allow once" to the requests that they cover. The agent's own rules stay as the owner
 * wrote them, and it does not ask about what they deny, so no grant can beat a deny. Immutable.
 */
public record AcpGrants(List<String> commands, List<String> files, Optional<Path> editableDirectory) {
    public static final List<String> KINDS = List.of(Grant.COMMAND, Grant.EDIT, Grant.LEVEL);
    public static final Setting LEVEL = Setting.choice("level", List.of("ask", "accept-edits"));

    // The bridge shortens a long target, and a grant for what is left would match nothing.
    private static final int LONGEST_COMMAND = 4000;

    /** A file under one of these names can make git, an editor or an agent run a command. */
    private static final Set<String> SETTINGS = Set.of(
            ".git",
            ".github",
            ".gemini",
            ".copilot",
            ".claude",
            ".codex",
            ".opencode",
            ".qwen",
            ".agents",
            ".vscode",
            ".mcp.json");

    public static AcpGrants of(RunContext run) {
        return new AcpGrants(
                run.granted(Grant.COMMAND),
                run.granted(Grant.EDIT),
                PermissionLevel.of(run) == PermissionLevel.ASK
                        ? Optional.empty()
                        : real(run.directory().toString()));
    }

    public static List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        List<GrantOption> options = new ArrayList<>();
        Optional<Path> directory = real(run.directory().toString());
        for (Refusal refusal : refusals) {
            String target = refusal.target();
            if (refusal.reason() != Refusal.Reason.NEEDS_APPROVAL || target.isBlank()) {
                continue;
            }
            if (refusal.action().equals(Refusal.COMMAND) && target.length() <= LONGEST_COMMAND) {
                options.add(GrantOption.of(Grant.command(target), "this exact command, with all of your user's rights")
                        .withSuggested(true));
            } else if (refusal.action().equals(Refusal.EDIT)) {
                real(target).ifPresent(file -> {
                    options.add(GrantOption.of(new Grant(Grant.EDIT, file.toString()), "changing " + file)
                            .withSuggested(true));
                    if (PermissionLevel.of(run) == PermissionLevel.ASK && isOrdinaryFileIn(directory, file)) {
                        options.add(PermissionLevel.ACCEPT_EDITS.option());
                    }
                });
            }
        }
        return options;
    }

    /** Whether the grants and the level cover a request with these needs. */
    public boolean cover(List<Grant> needs) {
        return !needs.isEmpty()
                && needs.stream().allMatch(need -> switch (need.kind()) {
                    case Grant.COMMAND -> commands.contains(need.value());
                    case Grant.EDIT ->
                        real(need.value())
                                .filter(file ->
                                        files.contains(file.toString()) || isOrdinaryFileIn(editableDirectory, file))
                                .isPresent();
                    default -> false;
                });
    }

    /** Whether a path, which may be relative to the directory, certainly leads to it or into it. */
    static boolean isIn(Path directory, String path) {
        try {
            Path realDirectory = Files.exists(directory) ? directory.toRealPath() : directory;
            return real(directory.resolve(path.replaceFirst("^\\.(/|$)", "")).toString())
                    .filter(found -> found.startsWith(realDirectory))
                    .isPresent();
        } catch (IOException | InvalidPathException unknown) {
            return false;
        }
    }

    private static boolean isOrdinaryFileIn(Optional<Path> directory, Path file) {
        return directory.isPresent()
                && file.startsWith(directory.get())
                && StreamSupport.stream(directory.get().relativize(file).spliterator(), false)
                        .noneMatch(name -> SETTINGS.contains(name.toString().toLowerCase(Locale.ROOT)));
    }

    /** Where a write to this path would land, with links followed; empty if that cannot be told for certain. */
    private static Optional<Path> real(String text) {
        try {
            Path path = Path.of(text);
            if (!path.isAbsolute() || !path.equals(path.normalize())) {
                return Optional.empty();
            }
            Path existing = path;
            while (existing.getParent() != null && !Files.exists(existing, NOFOLLOW_LINKS)) {
                existing = existing.getParent();
            }
            return Optional.of(existing.toRealPath().resolve(existing.relativize(path)));
        } catch (IOException | InvalidPathException unknown) {
            return Optional.empty();
        }
    }
}
