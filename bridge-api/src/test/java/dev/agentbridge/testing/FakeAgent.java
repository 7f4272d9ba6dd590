package dev.agentbridge.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * The tests' one fake agent: a program that follows a list of steps, each a word and its subject. A {@link Dialect} decides
 * how the steps reach it and how it reports them. It uses only the JDK, so that it starts quickly.
 */
@SuppressWarnings("SystemOut") // Stdout is its protocol.
public final class FakeAgent {
    /** The file in the agent's home to which the step {@code note} adds a line: evidence from outside the bridge. */
    public static final String LEDGER = "ledger";

    public static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    static final int MIB = 1 << 20;

    private final Dialect dialect;

    private FakeAgent(Dialect dialect) {
        this.dialect = dialect;
    }

    /**
     * The arguments for {@link #JAVA} that start it in a dialect: {@code plain}, {@code opencode} or {@code agy}. In place of one,
     * {@code sleep} never ends, and {@code echo} prints each further argument on a line, URL-encoded.
     */
    static List<String> arguments(String dialect) {
        return List.of(
                "-Xshare:auto",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-cp",
                classPath(),
                FakeAgent.class.getName(),
                dialect);
    }

    /** The whole command. */
    public static List<String> command(String dialect) {
        return Stream.concat(Stream.of(JAVA), arguments(dialect).stream()).toList();
    }

    /** The same as a shell command, for a script that a real adapter takes for its agent's executable. */
    public static String shellCommand(String dialect) {
        return arguments(dialect).stream().collect(joining("' '", "'" + JAVA + "' '", "'"));
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        List<String> rest = List.of(arguments).subList(1, arguments.length);
        if (arguments[0].equals("echo")) {
            rest.forEach(argument -> System.out.println(URLEncoder.encode(argument, UTF_8)));
            return;
        }
        Processes.announceSelf();
        if (arguments[0].equals("sleep")) {
            System.out.println("asleep");
            Thread.sleep(Long.MAX_VALUE);
        }
        Dialect dialect = switch (arguments[0]) {
            case "plain" -> new PlainDialect(rest);
            case "opencode" -> new OpenCodeDialect();
            case "agy" -> new AgyDialect(rest);
            default -> throw new IllegalArgumentException("no such dialect: " + arguments[0]);
        };
        FakeAgent agent = new FakeAgent(dialect);
        for (String step : dialect.begin()) {
            agent.perform(step);
        }
        dialect.end();
    }

    private void perform(String step) throws IOException, InterruptedException {
        String[] words = step.split(" ", 2);
        String subject = words.length > 1 ? words[1] : "";
        switch (words[0]) {
            case "write" -> {
                Files.createDirectories(Path.of(subject).toAbsolutePath().getParent());
                Files.writeString(Path.of(subject), "By the agent.\n");
            }
            case "append" -> {
                String[] fileAndText = subject.split(" ", 2);
                Files.writeString(
                        Path.of(System.getenv("HOME"), fileAndText[0]),
                        fileAndText[1],
                        StandardOpenOption.CREATE,
                        StandardOpenOption.APPEND);
            }
            case "repeat" -> {
                String[] timesAndStep = subject.split(" ", 2);
                for (int i = 1; i <= Integer.parseInt(timesAndStep[0]); i++) {
                    perform(timesAndStep[1].replace("#", Integer.toString(i)));
                }
            }
            case "slowly" -> {
                Thread.sleep(100);
                perform(subject);
            }
            case "padded" -> {
                String[] lengthAndStep = subject.split(" ", 2);
                perform(lengthAndStep[1] + "x".repeat(Integer.parseInt(lengthAndStep[0])));
            }
            case "environment" -> System.getenv().forEach((name, value) -> System.err.println(name + "=" + value));
            case "daemon" -> startDaemon();
            case "delete" -> Files.delete(Path.of(subject));
            case "note" -> note(subject);
            case "shell" ->
                new ProcessBuilder("/bin/sh", "-c", subject).inheritIO().start().waitFor();
            case "script" -> runScript(URLDecoder.decode(subject, UTF_8));
            case "await" -> {
                while (!isSignaled(subject)) {
                    Thread.sleep(20);
                }
            }
            case "when" -> {
                String[] condition = subject.split(" ", 2);
                if (isSignaled(condition[0])) {
                    perform(condition[1]);
                }
            }
            case "ask" -> dialect.refuse(subject);
            case "need" -> {
                if (!dialect.isGranted(subject)) {
                    dialect.refuse(subject);
                    dialect.giveUp();
                    System.exit(0);
                }
            }
            case "stderr" -> System.err.println(subject);
            case "noise" -> writeNoise(Integer.parseInt(subject));
            case "exit" -> System.exit(Integer.parseInt(subject));
            default -> dialect.perform(words[0], subject);
        }
    }

    /** Leaves a process behind that holds stderr open, in a session of its own where there are sessions. */
    private static void startDaemon() throws IOException {
        List<String> command = new ArrayList<>(
                File.separatorChar == '/' ? List.of("perl", "-MPOSIX", "-e", "setsid; exec @ARGV", "--") : List.of());
        command.addAll(command("sleep"));
        new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start()
                .inputReader(UTF_8)
                .readLine();
    }

    /** A line that the script prints is a step if it starts with {@code @}, and otherwise a line of the answer. */
    private void runScript(String script) throws IOException, InterruptedException {
        Process shell = new ProcessBuilder("/bin/sh", "-ec", script)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        shell.getOutputStream().close();
        BufferedReader output = shell.inputReader(UTF_8);
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            perform(line.startsWith("@") ? line.substring(1) : "line " + line);
        }
        if (shell.waitFor() != 0) {
            System.exit(shell.exitValue());
        }
    }

    private static void writeNoise(int mebibytes) throws IOException {
        byte[] noise = new byte[MIB];
        new Random(1).nextBytes(noise);
        for (int i = 0; i < mebibytes; i++) {
            System.out.write(noise);
            System.err.write(noise);
        }
        System.out.println();
    }

    /** Adds the task's id and this text to the ledger. */
    static void note(String what) throws IOException {
        String markers = System.getenv("AGENT_BRIDGE_TASKS");
        Files.writeString(
                Path.of(System.getenv("HOME"), LEDGER),
                markers.substring(markers.lastIndexOf('.') + 1) + " " + what + "\n",
                StandardOpenOption.CREATE,
                StandardOpenOption.APPEND);
    }

    private static boolean isSignaled(String name) {
        return Files.exists(Path.of(System.getenv("HOME"), name));
    }

    public static String classPath() {
        try {
            return Path.of(FakeAgent.class
                            .getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .toURI())
                    .toString();
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }
}
