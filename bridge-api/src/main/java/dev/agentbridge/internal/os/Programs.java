package dev.agentbridge.internal.os;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.exec.CommandLine;
import org.apache.commons.exec.launcher.CommandLauncherFactory;

/**
 * Starts programs through Commons Exec, with no supervision. Apart from the launcher, only the programs that have to outlive
 * the JVM use this. The first word is an absolute path, and the environment is the whole one.
 */
public final class Programs {
    private Programs() {}

    /** Starts a program whose streams and end the caller looks after. */
    public static Process start(List<String> command, Map<String, String> environment, Path directory)
            throws IOException {
        environment.forEach((name, value) -> Platform.requireEncodable("the variable " + name, value));
        return CommandLauncherFactory.createVMLauncher()
                .exec(new ExactCommandLine(command), environment, directory.toFile());
    }

    /** Passes arguments as they are, where the plain class quotes and trims them. */
    private static final class ExactCommandLine extends CommandLine {
        private final List<String> words;

        ExactCommandLine(List<String> words) {
            super(words.get(0));
            words.forEach(word -> Platform.requireEncodable("an argument of " + words.get(0), word));
            this.words = Platform.OS.forJdk(words);
        }

        @Override
        public String[] toStrings() {
            return words.toArray(String[]::new);
        }
    }
}
