package dev.agentbridge.isolation.git;

import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.model.SafeText;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Keeps the owner's git filters from running what a task wrote. Git starts a filter at the top of the work tree that it is working
 * on, so in a task's worktree {@code ./tidy.sh} would be the task's version. Here each filter starts in the owner's checkout.
 */
public final class Filters {
    static final String COMMANDS = "^filter\\..*\\.(clean|smudge|process)$";

    private static final Pattern LFS =
            Pattern.compile("git[ -]lfs (?:clean|smudge|filter-process)(?: --[\\w-]*)*(?: %f)?");

    private Filters() {}

    /** Makes git fit to write files into a task's worktree. */
    public static Git forWriting(Git onWorktree, Path checkout) {
        Git git = onWorktree;
        for (Map.Entry<String, String> filter : commands(onWorktree).entrySet()) {
            git = git.withSetting(filter.getKey() + "=" + startedIn(checkout, filter.getValue()));
        }
        return git;
    }

    /** Makes git fit to read the files of a task's worktree. */
    public static Git forReading(Git onWorktree, Path checkout) {
        Git git = onWorktree;
        for (Map.Entry<String, String> filter : commands(onWorktree).entrySet()) {
            String key = filter.getKey();
            String command = filter.getValue();
            // LFS runs nothing from the work tree, and takes the size of its input from the file there.
            if (isLfs(command)) {
                continue;
            }
            boolean mayOpenFile = key.endsWith(".clean") && command.contains("%f");
            git = git.withSetting(key + "=" + startedIn(checkout, mayOpenFile ? readingInput(command) : command));
            if (mayOpenFile) {
                git = git.withSetting(key.replaceFirst("clean$", "required=true"));
            }
        }
        return git;
    }

    static boolean isLfs(String command) {
        return LFS.matcher(command).matches();
    }

    private static Map<String, String> commands(Git git) {
        Map<String, String> commands = new HashMap<>();
        git.settings(COMMANDS).forEach(setting -> commands.put(setting.getKey(), setting.getValue()));
        commands.values().removeIf(String::isBlank);
        return commands;
    }

    /** Git gives a filter to {@code sh} on every system, after it has replaced {@code %f}. */
    private static String startedIn(Path checkout, String command) {
        String before = "cd " + SafeText.shellWord(Platform.withSlashes(checkout.toString()))
                + " && export GIT_WORK_TREE=\"$PWD\" || exit\n";
        return before.replace("%f", "%''f") + command;
    }

    /** A filter that opened the file by its name would store the owner's content as the task's, so that has to fail. */
    private static String readingInput(String command) {
        return "(" + command + "\n) || exit\n"
                + "[ \"$(wc -c)\" -eq 0 ] || { echo 'the filter must read its input, and not the file itself' >&2; exit 1; }";
    }
}
