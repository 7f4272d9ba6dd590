package dev.agentbridge.isolation.diff;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.eclipse.jgit.util.QuotedString;

/** Reads the text of a task's changes for the checks, in bounded pieces. Not thread-safe. */
public final class ChangedText extends OutputStream {
    private static final int LARGEST = 1 << 20;

    /** A piece that is cut off repeats this much of the one before, so that a secret is whole in one of them. */
    private static final int OVERLAP = 16 << 10;

    private static final Pattern HUNK = Pattern.compile("@@ -\\S+ \\+(\\d+)");

    private final Consumer<IsolatedWorkspace.Addition> action;
    private final ByteArrayOutputStream header = new ByteArrayOutputStream();
    private final ByteArrayOutputStream added = new ByteArrayOutputStream();
    private String path = "";
    private int line;
    private boolean inHunk;

    /** The first byte of the patch's current line; -1 between lines. */
    private int sign = -1;

    private ChangedText(Consumer<IsolatedWorkspace.Addition> action) {
        this.action = action;
    }

    public static Optional<String> of(Git git, String commit, String path) {
        String name = commit + ":" + path;
        return git.tryText("cat-file", "-s", name)
                .filter(size -> Long.parseLong(size) <= LARGEST)
                .flatMap(any -> git.tryText("cat-file", "blob", name));
    }

    /** The texts go in as input, since an argument would show in the list of processes. */
    public static Set<String> foundIn(Git git, String commit, Set<String> texts) {
        String wanted = texts.stream()
                .flatMap(String::lines)
                .filter(line -> !line.isEmpty())
                .collect(joining("\n", "", "\n"));
        Set<String> found = git
                .query(
                        wanted.getBytes(UTF_8),
                        UTF_8,
                        "grep",
                        "-oahF",
                        "--no-color",
                        "--no-line-number",
                        "--no-column",
                        "-f",
                        "-",
                        commit,
                        "--")
                .stream()
                .flatMap(String::lines)
                .collect(toSet());
        return texts.stream()
                .filter(text -> text.lines().allMatch(line -> line.isEmpty() || found.contains(line)))
                .collect(toSet());
    }

    public static void forEachAddition(Git git, String from, String to, Consumer<IsolatedWorkspace.Addition> action) {
        ChangedText reader = new ChangedText(action);
        git.stream(
                new byte[0],
                reader,
                List.of(
                        "diff-tree",
                        "-r",
                        "-p",
                        "-U0",
                        "--text",
                        "--no-renames",
                        "--no-ext-diff",
                        "--no-textconv",
                        "--no-prefix",
                        "--inter-hunk-context=0",
                        from,
                        to,
                        "--"));
        reader.passOn(0);
    }

    @Override
    public void write(int next) {
        write(new byte[] {(byte) next}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        for (int at = offset, stop = offset + length; at < stop; ) {
            if (sign < 0) {
                sign = bytes[at] & 0xff;
                at += inHunk && sign == '+' ? 1 : 0;
            }
            int end = at;
            while (end < stop && bytes[end] != '\n') {
                end++;
            }
            take(bytes, at, Math.min(end + 1, stop) - at);
            if (end < stop) {
                endLine();
            }
            at = end + 1;
        }
    }

    private void take(byte[] bytes, int offset, int length) {
        if (inHunk && sign == '+') {
            added.write(bytes, offset, length);
            if (added.size() > LARGEST) {
                passOn(OVERLAP);
            }
        } else if ((!inHunk || sign != '-') && header.size() < LARGEST) {
            header.write(bytes, offset, length);
        }
    }

    private void endLine() {
        sign = -1;
        String text = header.toString(UTF_8);
        header.reset();
        Matcher hunk = HUNK.matcher(text);
        if (hunk.lookingAt() || text.startsWith("diff ")) {
            passOn(0);
            inHunk = text.startsWith("@@");
            line = inHunk ? Integer.parseInt(hunk.group(1)) : 0;
        } else if (text.startsWith("+++ ")) {
            path = QuotedString.GIT_PATH.dequote(text.substring(4).replaceFirst("\\t?\\n$", ""));
        }
    }

    private void passOn(int kept) {
        byte[] all = added.toByteArray();
        if (all.length > 0) {
            action.accept(new IsolatedWorkspace.Addition(path, line, new String(all, UTF_8)));
            line += (int) IntStream.range(0, all.length - kept)
                    .filter(i -> all[i] == '\n')
                    .count();
            added.reset();
            added.write(all, all.length - kept, kept);
        }
    }
}
