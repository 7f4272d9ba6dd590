package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.Task;
import java.util.List;
import java.util.stream.Stream;

/** Gives the flags for the library's remedies. The library serves programs too, so its messages name none. */
final class Hints {
    private Hints() {}

    static String addTo(BridgeException error) {
        return addTo(error.getMessage(), flags(error.remedies().stream().map(Hints::flag)));
    }

    static String addTo(Obstacle obstacle, Task task, Commands commands) {
        return addTo(obstacle.message(), flags(obstacle.remedies(), task, commands));
    }

    /** Gives the whole command where a remedy is about this task. */
    static String flags(List<Remedy> remedies, Task task, Commands commands) {
        return flags(remedies.stream()
                .map(remedy ->
                        remedy == Remedy.MERGE_ONTO_HEAD ? commands.followUp(task, "--onto", "HEAD") : flag(remedy)));
    }

    /** Only a message's first line is the library's own. Any others quote a command's output. */
    static String addTo(String message, String flags) {
        String first = message.split("\n", 2)[0];
        return flags.isEmpty() ? message : first + " (" + flags + ")" + message.substring(first.length());
    }

    static String flag(Remedy remedy) {
        return switch (remedy) {
            case RUN_IN_PLACE -> "--isolation none";
            case INCLUDE_UNCOMMITTED -> "--include-uncommitted";
            case RUN_WITHOUT_SANDBOX -> "--no-sandbox";
            case WAIT_FOR_APPROVAL -> "--wait-for-approval";
            case FOLLOW_UP -> "delegate --from";
            case MERGE_ONTO_HEAD -> "delegate --from --onto HEAD";
            case EXCLUDE_PATHS -> "apply --exclude";
            case MAKE_A_COMMIT -> "--commit, --branch";
            case SKIP_HOOKS -> "--no-hooks";
            case GIVE_VERIFY -> "--verify";
            case ACCEPT_CHECK -> "apply --accept check";
            case ACCEPT_SECRET -> "accept ID secret, or apply --accept secret";
            case MOVE_SETTINGS -> "rules move FOLDER, rules forget FOLDER";
        };
    }

    private static String flags(Stream<String> each) {
        return each.collect(joining(", "));
    }
}
