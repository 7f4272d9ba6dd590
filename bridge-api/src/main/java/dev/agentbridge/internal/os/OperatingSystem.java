package dev.agentbridge.internal.os;

import dev.agentbridge.model.BridgeException;
import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Everything that differs between operating systems. {@link Platform#OS} is the one that this JVM runs on. Thread-safe. */
public interface OperatingSystem {
    /** Whether files have POSIX permissions, can be deleted while they are open, and {@code /bin/sh} runs fixed scripts. */
    boolean isPosix();

    /** Whether this is Linux, which the sandbox needs. */
    boolean isLinux();

    /** The environment variable that names the home directory. */
    String homeVariable();

    /** Whether this JVM passes the text unchanged in a file name, an argument or a variable. */
    boolean canEncode(String text);

    /** Whether a relative path with forward slashes names an ordinary file here, and exactly that one. */
    boolean canName(String path);

    /** Whether a file whose attributes were read without following links leads somewhere else. */
    boolean isLink(BasicFileAttributes attributes);

    /** Whether a file operation may have failed only because another program has the file open. */
    boolean mayBeInUse(IOException failure);

    /** Lifts what keeps a file or an empty folder from being deleted, or a folder from being emptied. No link is followed. */
    void makeRemovable(Path path, boolean isFolder) throws IOException;

    /** Whether the JDK's watch service hears of a change at once. Elsewhere it looks only every few seconds. */
    boolean reportsFileChanges();

    /** The program with this name or path. Relative entries of {@code PATH} are skipped, since a repository could fill them. */
    Optional<Path> findProgram(String name, Map<String, String> environment);

    /** Whether a command's first word, which may have a folder in front, starts the program of this name. */
    boolean namesProgram(String word, String program);

    /** The words that start a program in such a way that it gets its arguments exactly. */
    List<String> commandFor(Path program, Map<String, String> environment);

    /**
     * The words that run one of the owner's commands in the system's shell.
     *
     * @throws BridgeException if that shell would silently run something else than what is written
     */
    List<String> shellCommand(String command);

    /** What that shell needs in its environment, so that it takes no program from the directory that it runs in unless the command says so. */
    Map<String, String> shellVariables();

    /** What the JDK must be given to start a program with exactly these words. */
    List<String> forJdk(List<String> words);

    ProcessTable processes();
}
