package dev.agentbridge.agents.opencode;

import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.CallNeeds;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.spi.RunContext;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The opencode permission that a refused call needed, and what it needed it for.
 *
 * @param resources each part of a compound command, or each file; empty when they are not known exactly
 */
record RequiredPermission(String permission, List<String> resources) {
    static final String BASH = "bash";
    static final String EDIT = "edit";

    private static final Pattern NAME = Pattern.compile("[a-z][\\w-]{0,63}");
    // Wildcards cannot be escaped, a backslash matches a slash, and a leading home is expanded.
    private static final Pattern INEXACT = Pattern.compile("[*?\\\\]|^~|^\\$HOME|^$");

    /**
     * The permissions that cannot run a command or reach outside the working directory. Any other may reach a shell:
     * "task" through a sub-agent, and an MCP server's tool by itself.
     */
    private static final Set<String> BOUNDED = Set.of(
            EDIT,
            "read",
            "glob",
            "grep",
            "list",
            "lsp",
            "webfetch",
            "websearch",
            "codesearch",
            "skill",
            "question",
            "todoread",
            "todowrite",
            "doom_loop");

    /** Maps a tool's name, or either version's name for a permission, to the one name used here. */
    static String permissionOf(String name) {
        return switch (name) {
            case "shell" -> BASH;
            case "write", "patch", "apply_patch", "multiedit" -> EDIT;
            case "subagent" -> "task";
            default -> name;
        };
    }

    /**
     * Uses the permission that opencode named. It names none for a held call, so there the permission is derived from
     * the call.
     */
    static RequiredPermission of(Refusal refusal, RunContext run) {
        if (!refusal.permission().isEmpty()) {
            return new RequiredPermission(refusal.permission(), refusal.resources());
        }
        if (run.mustAsk()
                && !refusal.action().equals(Refusal.COMMAND)
                && !run.granted(GrantConfig.PERMISSION).contains(OutwardPermissions.OUTSIDE)
                && CallNeeds.isRooted(refusal.target())
                && !refusal.target().startsWith(RepositoryFiles.root(run.directory()) + File.separator)) {
            return new RequiredPermission(OutwardPermissions.OUTSIDE, List.of());
        }
        boolean altered =
                refusal.target().contains("[masked]") || refusal.target().endsWith("[cut]");
        return switch (refusal.action()) {
            case Refusal.COMMAND -> new RequiredPermission(BASH, altered ? List.of() : parts(refusal.target()));
            case Refusal.EDIT ->
                new RequiredPermission(
                        EDIT,
                        altered || !SafeText.isPlain(refusal.target())
                                ? List.of()
                                : List.of(relative(refusal.target(), run)));
            case Refusal.NETWORK -> new RequiredPermission("webfetch", List.of());
            case Refusal.READ -> new RequiredPermission("read", List.of());
            default -> new RequiredPermission("", List.of());
        };
    }

    static boolean matchesOnlyItself(String resource) {
        return !INEXACT.matcher(resource).find() && SafeText.isPlain(resource);
    }

    boolean hasPermission() {
        return NAME.matcher(permission).matches();
    }

    GrantOption wholePermission() {
        return GrantOption.of(
                        new Grant(GrantConfig.PERMISSION, permission),
                        "every use of " + permission + " that your rules do not deny")
                .withWide(!BOUNDED.contains(permission));
    }

    boolean isExact() {
        return (permission.equals(BASH) || permission.equals(EDIT))
                && !resources.isEmpty()
                && resources.stream().allMatch(RequiredPermission::matchesOnlyItself);
    }

    /**
     * One grant option for each part of a compound command, or each file, since each becomes a rule that also allows
     * that part alone.
     */
    List<GrantOption> options() {
        return resources.stream()
                .map(resource -> permission.equals(BASH)
                        ? GrantOption.of(
                                Grant.command(resource), "exactly this command, as often as the agent likes in one run")
                        : GrantOption.of(new Grant(Grant.EDIT, resource), "changing exactly this file"))
                .toList();
    }

    /** The simple commands of a list or pipeline; none when it has anything more intricate. */
    static List<String> parts(String command) {
        List<String> parts = new ArrayList<>();
        char quote = 0;
        int start = 0;
        for (int i = 0; i < command.length(); i++) {
            char c = command.charAt(i);
            if ((quote != '\'' && (c == '`' || c == '\\' || command.startsWith("$(", i)))
                    || (quote == 0 && "(){}#\n".indexOf(c) >= 0)) {
                return List.of();
            }
            boolean redirects = c == '&' && (command.startsWith(">", i - 1) || command.startsWith(">", i + 1));
            if (quote == 0 && ";|&".indexOf(c) >= 0 && !redirects) {
                parts.add(command.substring(start, i));
                start = i + 1;
            } else if (c == quote) {
                quote = 0;
            } else if (quote == 0 && (c == '\'' || c == '"')) {
                quote = c;
            }
        }
        parts.add(command.substring(start));
        // opencode never asks about a change of directory.
        return quote != 0
                ? List.of()
                : parts.stream()
                        .map(String::strip)
                        .filter(part -> !part.isEmpty() && !part.startsWith("cd "))
                        .distinct()
                        .toList();
    }

    /** 1.x names a file from the repository's root, and 2.x from the working directory. */
    static String relative(String file, RunContext run) {
        Path base = OpenCodeAdapter.isVersion2(run) ? run.directory() : RepositoryFiles.root(run.directory());
        Path path = run.directory().resolve(file).normalize();
        return AgentFiles.withSlashes(path.startsWith(base) ? base.relativize(path) : path);
    }
}
