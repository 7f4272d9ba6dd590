package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Executables;
import dev.agentbridge.internal.os.Programs;
import dev.agentbridge.model.BridgeException;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The git program, aimed at one place. No hook runs, and no setting changes what it prints. Immutable. */
final class Git {
    private static final List<String> SETTINGS = List.of(
            "core.hooksPath=/dev/null",
            "core.fsmonitor=false",
            "core.untrackedCache=false",
            "core.splitIndex=false",
            "core.ignoreStat=false",
            "core.safecrlf=false",
            "core.quotePath=true",
            "core.trustctime=true",
            "core.checkStat=default",
            "index.sparse=false",
            "submodule.recurse=false",
            "diff.suppressBlankEmpty=false",
            "color.ui=false",
            // Writing the files is most of what a worktree costs. Several tasks may be at it, so none takes every core.
            "checkout.workers=" + Math.min(4, Runtime.getRuntime().availableProcessors()),
            "checkout.thresholdForParallelism=500",
            "gc.auto=0",
            "maintenance.auto=false",
            "i18n.commitEncoding=UTF-8");
    private static final Pattern REDIRECTING_VARIABLE = Pattern.compile(
            "GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX|EXTERNAL_DIFF|DIFF_OPTS|TRACE.*|.*_PATHSPECS)");
    private static final byte[] NO_INPUT = new byte[0];

    private final Path program;
    private final Path directory;
    private final Map<String, String> environment;

    private Git(Path program, Path directory, Map<String, String> environment) {
        this.program = program;
        this.directory = directory;
        this.environment = environment;
    }

    static Git in(Path directory, Map<String, String> owner) {
        Path program = new Executables(owner)
                .find("git")
                .orElseThrow(() -> new BridgeException(
                        BridgeException.Code.INVALID_REQUEST,
                        "git was not found on PATH; install it, or use --isolation none"));
        Map<String, String> environment = new HashMap<>(owner);
        environment.keySet().removeIf(name -> REDIRECTING_VARIABLE.matcher(name).matches());
        environment.putAll(Map.of(
                "GIT_TERMINAL_PROMPT",
                "0",
                "GIT_OPTIONAL_LOCKS",
                "0",
                "GIT_NO_REPLACE_OBJECTS",
                "1",
                "GIT_LITERAL_PATHSPECS",
                "1"));
        return new Git(program, directory, environment);
    }

    /** Names both ends outright, so that a {@code .git} which an agent wrote is never read. */
    Git on(Path gitDirectory, Path workTree) {
        return new Git(program, workTree, environment)
                .with("GIT_DIR", gitDirectory.toString())
                .with("GIT_WORK_TREE", workTree.toString());
    }

    Git withIndex(Path index) {
        return with("GIT_INDEX_FILE", index.toString());
    }

    Git with(String variable, String value) {
        Map<String, String> more = new HashMap<>(environment);
        more.put(variable, value);
        return new Git(program, directory, more);
    }

    /** The output without its last line feed. */
    String text(String... arguments) {
        return chomp(bytes(NO_INPUT, arguments));
    }

    String text(byte[] input, String... arguments) {
        return chomp(bytes(input, arguments));
    }

    /** The output, or nothing if the command fails. */
    Optional<String> tryText(String... arguments) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        return run(NO_INPUT, out, OutputStream.nullOutputStream(), List.of(arguments)) == 0
                ? Optional.of(chomp(out.toByteArray()))
                : Optional.empty();
    }

    /** The fields of {@code -z} output. Latin-1 carries any file name through unchanged. */
    List<String> fields(Charset charset, String... arguments) {
        String output = new String(bytes(NO_INPUT, arguments), charset);
        return output.isEmpty()
                ? List.of()
                : List.of(output.substring(0, output.length() - 1).split("\0", -1));
    }

    /** Runs a command that reads {@code -z} input, unless there is none. */
    void feed(Collection<String> fields, Charset charset, String... arguments) {
        if (!fields.isEmpty()) {
            bytes((String.join("\0", fields) + "\0").getBytes(charset), arguments);
        }
    }

    byte[] bytes(byte[] input, String... arguments) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        stream(input, out, List.of(arguments));
        return out.toByteArray();
    }

    void stream(byte[] input, OutputStream out, List<String> arguments) {
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int exitCode = run(input, out, err, arguments);
        if (exitCode != 0) {
            String said = err.toString(UTF_8).strip().replaceAll("\\s+", " ");
            throw new BridgeException(
                    BridgeException.Code.ISOLATION,
                    "git " + arguments.get(0) + " exited with " + exitCode + " in " + directory + ": "
                            + said.substring(0, Math.min(said.length(), 1000)));
        }
    }

    /** Whether a command's output stays within a size. It is stopped as soon as it does not. */
    boolean printsAtMost(long bytes, String... arguments) {
        try {
            Process process = Programs.start(command(List.of(arguments)), environment, directory);
            try (InputStream out = process.getInputStream()) {
                out.skipNBytes(bytes + 1);
                return false;
            } catch (EOFException shorter) {
                return true;
            } finally {
                process.destroyForcibly();
            }
        } catch (IOException e) {
            throw cannotRun(e);
        }
    }

    /** A commit that depends on none of the user's settings. */
    String commit(String tree, String parent, String message) {
        return anonymous().text(message.getBytes(UTF_8), "commit-tree", "--no-gpg-sign", "-p", parent, tree);
    }

    Git anonymous() {
        return with("GIT_AUTHOR_NAME", "Agent Bridge")
                .with("GIT_AUTHOR_EMAIL", "agent-bridge@localhost")
                .with("GIT_COMMITTER_NAME", "Agent Bridge")
                .with("GIT_COMMITTER_EMAIL", "agent-bridge@localhost");
    }

    String treeOf(String commit) {
        return text("rev-parse", "--verify", commit + "^{tree}");
    }

    Optional<String> findCommit(String revision) {
        return tryText("rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}");
    }

    private int run(byte[] input, OutputStream out, OutputStream err, List<String> arguments) {
        try {
            return Programs.run(command(arguments), environment, directory, input, out, err);
        } catch (IOException e) {
            throw cannotRun(e);
        }
    }

    private List<String> command(List<String> arguments) {
        List<String> command = new ArrayList<>(List.of(program.toString()));
        SETTINGS.forEach(setting -> command.addAll(List.of("-c", setting)));
        command.addAll(arguments);
        return command;
    }

    private BridgeException cannotRun(IOException e) {
        return new BridgeException(
                BridgeException.Code.ISOLATION,
                "cannot run git in " + directory + ": " + e.getMessage() + "; check that the repository is still there",
                e);
    }

    private static String chomp(byte[] output) {
        String text = new String(output, UTF_8);
        return text.endsWith("\n") ? text.substring(0, text.length() - 1) : text;
    }
}
