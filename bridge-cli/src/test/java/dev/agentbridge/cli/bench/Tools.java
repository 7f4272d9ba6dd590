package dev.agentbridge.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;

/** The programs and scripts that set a measurement up. */
final class Tools {
    private Tools() {}

    /** Runs a program in this process's environment, and gives what it printed. */
    static String run(String... command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        process.getOutputStream().close();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor())
                .as("the exit code of %s, which printed:%n%s", List.of(command), output)
                .isZero();
        return output;
    }

    /** The path of one of this package's resources. */
    static String script(String name) throws URISyntaxException {
        return Path.of(Tools.class.getResource(name).toURI()).toString();
    }
}
