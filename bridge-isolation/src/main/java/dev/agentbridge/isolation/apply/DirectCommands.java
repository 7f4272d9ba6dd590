package dev.agentbridge.isolation.apply;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.process.StandaloneSupervision;
import dev.agentbridge.isolation.git.BoundedOutput;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.spi.IsolatedWorkspace;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Runs hooks and a verify command for an applier that has no bridge, and so no sandbox. Thread-safe. */
public record DirectCommands(Map<String, String> environment) implements IsolatedWorkspace.HookRunner {
    private static final int LONGEST_OUTPUT = 8000;

    public Predicate<Path> asCheck(String command) {
        return directory -> run("verify", Platform.OS.shellCommand(command), Platform.OS.shellVariables(), directory)
                .isEmpty();
    }

    @Override
    public boolean isSandboxed() {
        return false;
    }

    @Override
    public Optional<Obstacle> run(String name, List<String> command, Map<String, String> variables, Path directory) {
        Map<String, String> all = Git.withoutRedirections(environment);
        all.putAll(variables);
        ByteArrayOutputStream said = new ByteArrayOutputStream();
        try {
            int exitCode = new StandaloneSupervision()
                    .run(
                            name,
                            command,
                            all,
                            directory,
                            new byte[0],
                            BoundedOutput.keepingFirst(LONGEST_OUTPUT, said),
                            BoundedOutput.keepingFirst(LONGEST_OUTPUT, said));
            return exitCode == 0
                    ? Optional.empty()
                    : Optional.of(Obstacle.of(
                            Obstacle.Kind.HOOK,
                            "the hook \"" + name + "\" exited with " + exitCode + "; fix that, or skip the hooks\n"
                                    + said.toString(UTF_8),
                            Remedy.SKIP_HOOKS));
        } catch (IOException e) {
            throw Disk.failure("run " + name + " in", directory, e);
        }
    }
}
