package dev.agentbridge.isolation.worktree;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.store.Format;
import dev.agentbridge.isolation.diff.ChangeSet;
import dev.agentbridge.isolation.diff.ConflictMarkers;
import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Delta;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.model.BridgeException;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The stored facts about one task's worktree. They live in the task's notes folder, outside the worktree.
 *
 * @param prepared the tree after the setup commands; null until the agent can start
 * @param appliedPart the base with the part of the changes that has been applied; null if none has
 * @param checkoutState what the owner's checkout looked like at the start; empty until the agent can start
 */
public record WorktreeRecord(
        Checkout checkout,
        Lineage lineage,
        @Nullable String prepared,
        String checkoutState,
        List<Submodules.Copy> submodules,
        @Nullable String frozen,
        @Nullable String appliedPart) {
    private static final String FILE = "notes.json";
    private static final List<String> PATHS = List.of("top", "git_directory", "common_directory");

    /** The record of a worktree that has not been created yet. */
    static WorktreeRecord planned(Checkout checkout, Lineage lineage) {
        return new WorktreeRecord(checkout, lineage, null, "", List.of(), null, null);
    }

    public static Optional<WorktreeRecord> read(Path directory, Git git) {
        return Disk.read(directory.resolve(FILE)).map(Json::read).map(json -> {
            int format = json.path("format").asInt();
            if (format < 1 || format > Format.CURRENT || !PATHS.stream().allMatch(key -> isPath(json.path(key)))) {
                throw new BridgeException(
                        format > Format.CURRENT
                                ? BridgeException.Code.NEWER_FORMAT
                                : BridgeException.Code.DAMAGED_RECORD,
                        directory.resolve(FILE)
                                + " is damaged or was written by a newer version; restore it, upgrade Agent Bridge, or discard the task");
            }
            Checkout checkout = Checkout.of(
                    git,
                    Path.of(json.path("top").asText()),
                    Path.of(json.path("git_directory").asText()),
                    Path.of(json.path("common_directory").asText()),
                    json.path("prefix").asText());
            List<Submodules.Copy> submodules = Json.list(
                    json.path("submodules"),
                    module -> new Submodules.Copy(
                            module.path("path").asText(),
                            Path.of(module.path("git_directory").asText()),
                            directory.resolve(module.path("index").asText())));
            return new WorktreeRecord(
                    checkout,
                    new Lineage(
                            json.path("origin").asText(),
                            json.path("base").asText(),
                            json.path("start").asText(),
                            ConflictMarkers.read(json.path("markers")),
                            json.path("inherited").textValue()),
                    json.path("prepared").textValue(),
                    json.path("checkout_state").asText(),
                    submodules,
                    json.path("frozen").textValue(),
                    json.path("applied_part").textValue());
        });
    }

    public WorktreeRecord ready(String tree, List<Submodules.Copy> filled, String stateOfCheckout) {
        return new WorktreeRecord(checkout, lineage, tree, stateOfCheckout, filled, null, appliedPart);
    }

    public WorktreeRecord frozenAs(String commit) {
        return new WorktreeRecord(checkout, lineage, prepared, checkoutState, submodules, commit, appliedPart);
    }

    public WorktreeRecord with(Lineage other) {
        return new WorktreeRecord(checkout, other, prepared, checkoutState, submodules, frozen, appliedPart);
    }

    public WorktreeRecord withAppliedPart(String commit) {
        return new WorktreeRecord(checkout, lineage, prepared, checkoutState, submodules, frozen, commit);
    }

    /** What the changes that are still with the task are counted from. */
    public String baseOfRest() {
        return requireNonNullElse(appliedPart, lineage.base());
    }

    /** The changes that are still with the task. */
    public ChangeSet rest(String frozenCommit) {
        Git git = checkout.git();
        Set<String> applied =
                Delta.results(Delta.between(git, lineage.base(), baseOfRest())).keySet();
        return new ChangeSet(
                checkout,
                baseOfRest(),
                lineage.start(),
                frozenCommit,
                Delta.between(git, baseOfRest(), frozenCommit),
                path -> !applied.contains(path));
    }

    /** This record with its paths updated for a repository that has moved. */
    public WorktreeRecord movedTo(Checkout moved) {
        List<Submodules.Copy> modules = submodules.stream()
                .map(module ->
                        new Submodules.Copy(module.path(), relocate(module.gitDirectory(), moved), module.index()))
                .toList();
        return new WorktreeRecord(moved, lineage, prepared, checkoutState, modules, frozen, appliedPart);
    }

    public WorktreeRecord write(Path directory) {
        ObjectNode json = Json.object()
                .put("format", Format.CURRENT)
                .put("top", checkout.top().toString())
                .put("git_directory", checkout.gitDirectory().toString())
                .put("common_directory", checkout.commonDirectory().toString())
                .put("prefix", checkout.prefix())
                .put("origin", lineage.origin())
                .put("base", lineage.base())
                .put("start", lineage.start())
                .put("prepared", prepared)
                .put("checkout_state", checkoutState)
                .put("frozen", frozen)
                .put("applied_part", appliedPart)
                .put("inherited", lineage.inherited())
                .set("markers", lineage.markers().toJson());
        json.set(
                "submodules",
                Json.array(
                        submodules,
                        module -> Json.object()
                                .put("path", module.path())
                                .put("git_directory", module.gitDirectory().toString())
                                .put("index", String.valueOf(module.index().getFileName()))));
        Disk.store(directory.resolve(FILE), Json.write(json));
        return this;
    }

    private Path relocate(Path path, Checkout moved) {
        if (path.startsWith(checkout.commonDirectory())) {
            return moved.commonDirectory().resolve(checkout.commonDirectory().relativize(path));
        }
        return path.startsWith(checkout.top())
                ? moved.top().resolve(checkout.top().relativize(path))
                : path;
    }

    private static boolean isPath(JsonNode value) {
        return value.isTextual() && !value.asText().contains("\0") && new File(value.asText()).isAbsolute();
    }
}
