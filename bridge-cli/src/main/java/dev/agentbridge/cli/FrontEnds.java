package dev.agentbridge.cli;

import static java.util.stream.Collectors.toSet;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Task;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** What the command, the review page and the MCP server must say and do alike. */
public final class FrontEnds {
    private FrontEnds() {}

    /** Opens the owner's bridge for a server. When the process ends, the tasks that it still runs are canceled. */
    public static AgentBridge openUntilExit() {
        AgentBridge bridge = AgentBridge.open();
        Runtime.getRuntime().addShutdownHook(new Thread(bridge::close, "agent-bridge-shutdown"));
        return bridge;
    }

    /** A constant as JSON and the manual spell it. */
    public static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    /** The warnings that a decision has put on a task. */
    public static Stream<String> newWarnings(Task before, Task after) {
        return after.warnings().stream().filter(warning -> !before.warnings().contains(warning));
    }

    /** The top of the repository that holds the task's workspace, or else the workspace. */
    public static Path repositoryTop(Task task) {
        Path workspace = task.request().workspace();
        return Stream.iterate(workspace, Objects::nonNull, Path::getParent)
                .filter(directory -> Files.exists(directory.resolve(".git")))
                .findFirst()
                .orElse(workspace);
    }

    /** Takes kinds of concern as the owner typed them. */
    public static Set<Concern.Kind> concernKinds(List<String> words) {
        return words.stream()
                .flatMap(word -> Stream.of(word.split(",", -1)))
                .map(word -> Stream.of(Concern.Kind.values())
                        .filter(kind -> kind.name().equalsIgnoreCase(word.strip()))
                        .findFirst()
                        .orElseThrow(() -> new BridgeException(
                                BridgeException.Code.INVALID_REQUEST,
                                "\"" + word + "\" is no kind of concern; choose check or secret")))
                .collect(toSet());
    }
}
