package dev.agentbridge.cli;

import java.io.Console;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** The process: the only place that touches the real streams, signals and exit code. */
public final class Main {
    private static final String USERS_LOCALE = "AGENT_BRIDGE_USER_LC_ALL";
    private static final int SECONDS_TO_REPORT = 10;

    private Main() {}

    /** Runs one command and exits. */
    public static void main(String[] arguments) {
        skipUnneededStartUp();

        Map<String, String> environment = ownersEnvironment();
        String commandLine = environment.remove(LauncherArguments.VARIABLE);
        Cli cli = new Cli(terminal(), environment, Path.of("").toAbsolutePath(), builder -> builder);
        CountDownLatch reported = new CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(cli, reported), "agent-bridge-shutdown"));
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> onUncaught(cli, thrown));
        int exitCode = ExitCode.FAILED.value;
        try {
            exitCode = cli.run(
                    commandLine == null || arguments.length > 0 ? arguments : LauncherArguments.split(commandLine));
        } finally {
            reported.countDown();
        }
        System.exit(exitCode);
    }

    /**
     * Pipes and files get UTF-8 everywhere, and only a Windows console has a character set of its own. The launcher picks the JDK's
     * basic console, which exists only when input and output are both a terminal.
     */
    @SuppressWarnings("SystemConsoleNull")
    private static Terminal terminal() {
        Console console = System.console();
        boolean onWindows = File.separatorChar == '\\';
        Terminal.Kind kind =
                console == null ? Terminal.Kind.PLAIN : Terminal.Kind.ofConsole(System.getenv(), onWindows);
        OutputStream out = new FileOutputStream(FileDescriptor.out);
        OutputStream err = new FileOutputStream(FileDescriptor.err);
        if (console == null || !onWindows) {
            return new Terminal(System.in, out, err, kind);
        }
        Charset charset = console.charset();
        return new Terminal(System.in, charset, new ConsoleStream(out, charset), new ConsoleStream(err, charset), kind);
    }

    private static void skipUnneededStartUp() {
        // picocli would load converters for types that no option has, and look for Groovy.
        System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*");
        System.setProperty("picocli.disable.closures", "true");
        // The validator would search for a logging library and start the JDK's.
        System.setProperty("org.jboss.logging.provider", "slf4j");
        // JDK 17 would generate a class for each method that the validator calls often by reflection.
        System.setProperty("sun.reflect.inflationThreshold", "10000");
    }

    /** On Ctrl-C or SIGTERM: stops the agents, lets the command print the canceled task, and exits as canceled. */
    private static void stop(Cli cli, CountDownLatch reported) {
        if (reported.getCount() == 0) {
            return;
        }
        try {
            if (cli.interrupt()) {
                reported.await(SECONDS_TO_REPORT, TimeUnit.SECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        Runtime.getRuntime().halt(ExitCode.CANCELED.value);
    }

    /** A thread that ran out of memory ends the process, since others may wait for it for ever. */
    private static void onUncaught(Cli cli, Throwable thrown) {
        if (!(thrown instanceof OutOfMemoryError)) {
            cli.terminal.note(VerboseLog.traceOf(thrown));
            return;
        }
        try {
            cli.reportOutOfMemory();
        } finally {
            Runtime.getRuntime().halt(ExitCode.FAILED.value);
        }
    }

    /** The launcher sets a UTF-8 locale for this JVM alone. */
    private static Map<String, String> ownersEnvironment() {
        Map<String, String> environment = new HashMap<>(System.getenv());
        String locale = environment.remove(USERS_LOCALE);
        if (locale != null) {
            environment.compute("LC_ALL", (name, ours) -> locale.isEmpty() ? null : locale);
        }
        return environment;
    }
}
