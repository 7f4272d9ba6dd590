package dev.agentbridge.internal.os;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Everything that differs between operating systems. {@link Platform#OS} is the one that this JVM runs on. Thread-safe. */
public interface OperatingSystem {
    /** Whether files have POSIX permissions, can be deleted while they are open, and {@code /bin/sh} runs fixed scripts. */
    boolean isPosix();

    /** The environment variable that names the home directory. */
    String homeVariable();

    /** Whether this JVM passes the text unchanged in a file name, an argument or a variable. */
    boolean canEncode(String text);

    /** The program with this name or path. Relative entries of {@code PATH} are skipped, since a repository could fill them. */
    Optional<Path> findProgram(String name, Map<String, String> environment);

    /** The words that start a program in such a way that it gets its arguments exactly. */
    List<String> commandFor(Path program, Map<String, String> environment);

    /** The words that run one of the owner's commands in the system's shell. */
    List<String> shellCommand(String command, Map<String, String> environment);

    ProcessTable processes();
}
