package dev.agentbridge.isolation.apply;

import dev.agentbridge.isolation.diff.FileMerges;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Obstacle;
import dev.agentbridge.model.Remedy;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Collects the reasons against an apply, each with all of its paths. */
final class ObstacleCollector {
    private final Map<Obstacle.Kind, Set<String>> paths = new EnumMap<>(Obstacle.Kind.class);
    private final List<Obstacle> general = new ArrayList<>();

    void add(Obstacle.Kind kind, String path) {
        paths.computeIfAbsent(kind, unused -> new TreeSet<>()).add(path);
    }

    void addAll(Obstacle.Kind kind, List<String> offending) {
        offending.forEach(path -> add(kind, path));
    }

    void addGeneral(Obstacle.Kind kind, String message) {
        add(Obstacle.of(kind, message));
    }

    void add(Obstacle obstacle) {
        general.add(obstacle);
    }

    boolean has(Obstacle.Kind kind) {
        return paths.containsKey(kind) || general.stream().anyMatch(obstacle -> obstacle.kind() == kind);
    }

    boolean isEmpty() {
        return paths.isEmpty() && general.isEmpty();
    }

    ApplyResult refusal() {
        return new ApplyResult.Refused(Stream.concat(
                        general.stream(),
                        paths.entrySet().stream()
                                .map(found -> new Obstacle(
                                        found.getKey(),
                                        message(found.getKey()),
                                        List.copyOf(found.getValue()),
                                        remedies(found.getKey()))))
                .toList());
    }

    private static String message(Obstacle.Kind kind) {
        return switch (kind) {
            case OUT_OF_SCOPE ->
                "the task does not own these paths; leave them out, or run a follow-up task that owns or restores them";
            case LIMIT ->
                "these files have changed since the task began, and are past the limit of "
                        + FileMerges.LARGEST_MIB
                        + " MiB for a merge; take the changes as a patch, and give that to \"git apply\"";
            case SYMLINK ->
                "these changes are symbolic links; make them by hand, and have a follow-up task remove them";
            case SUBMODULE ->
                "these changes are submodules or nested repositories; make them by hand, and have a follow-up task restore them";
            case UNSAFE_PATH ->
                "these paths lead through a link, lie outside the sparse checkout, or have names that cannot be written safely; apply to a branch, or by hand";
            case UNCOMMITTED ->
                "these hold uncommitted content that the task did not start from; commit, stash or move it, or apply to a branch";
            default ->
                "these conflict with what has changed since the task began; merge the task onto HEAD, and have them resolved there";
        };
    }

    private static List<Remedy> remedies(Obstacle.Kind kind) {
        return switch (kind) {
            case OUT_OF_SCOPE -> List.of(Remedy.FOLLOW_UP, Remedy.EXCLUDE_PATHS);
            case SYMLINK, SUBMODULE -> List.of(Remedy.FOLLOW_UP);
            case CONFLICT -> List.of(Remedy.MERGE_ONTO_HEAD);
            default -> List.of();
        };
    }
}
