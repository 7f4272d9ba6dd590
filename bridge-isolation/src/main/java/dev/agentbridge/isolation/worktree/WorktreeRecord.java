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
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The stored facts about one task's worktree. They live in the task's notes folder, outside the worktree.
 *
 * @param origin the commit at HEAD when the work began, which another clone can be expected to have
 * @param base what the changes are counted from: the origin, or a commit that adds uncommitted edits to it
 * @param start what the worktree was checked out at, which has an earlier task's changes where this one continues it
 * @param prepared the tree after the setup commands; null until the agent can start
 * @param appliedPart the base with the part of the changes that has been applied; null if none has
 * @param markers what a merge marked, in this task or one that it continues
 * @param inherited the merged work of the tasks that this one comes after; null if there are none
 * @param checkoutState what the owner's checkout looked like at the start; empty until the agent can start
 */
public record WorktreeRecord(
        Checkout checkout,
        String origin,
        String base,
        String start,
        @Nullable String prepared,
        String checkoutState,
        List<Submodules.Copy> submodules,
        @Nullable String frozen,
        @Nullable String appliedPart,
        ConflictMarkers markers,
        @Nullable String inherited) {
    private static final String FILE = "notes.json";
    private static final List<String> PATHS = List.of("top", "git_directory", "common_directory");

    /** The record of a worktree that has not been created yet. */
    static WorktreeRecord planned(
            Checkout checkout, String origin, String base, String start, ConflictMarkers markers) {
        return new WorktreeRecord(checkout, origin, base, start, null, "", List.of(), null, null, markers, null);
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
                    json.path("origin").asText(),
                    json.path("base").asText(),
                    json.path("start").asText(),
                    json.path("prepared").textValue(),
                    json.path("checkout_state").asText(),
                    submodules,
                    json.path("frozen").textValue(),
                    json.path("applied_part").textValue(),
                    ConflictMarkers.read(json.path("markers")),
                    json.path("inherited").textValue());
        });
    }

    public WorktreeRecord ready(String tree, List<Submodules.Copy> filled, String stateOfCheckout) {
        return new WorktreeRecord(
                checkout, origin, base, start, tree, stateOfCheckout, filled, null, appliedPart, markers, inherited);
    }

    WorktreeRecord inheriting(@Nullable String commit) {
        return new WorktreeRecord(
                checkout,
                origin,
                base,
                start,
                prepared,
                checkoutState,
                submodules,
                frozen,
                appliedPart,
                markers,
                commit);
    }

    public WorktreeRecord frozenAs(String commit) {
        return new WorktreeRecord(
                checkout,
                origin,
                base,
                start,
                prepared,
                checkoutState,
                submodules,
                commit,
                appliedPart,
                markers,
                inherited);
    }

    public WorktreeRecord withAppliedPart(String commit) {
        return new WorktreeRecord(
                checkout, origin, base, start, prepared, checkoutState, submodules, frozen, commit, markers, inherited);
    }

    /** What the changes that are still with the task are counted from. */
    public String baseOfRest() {
        return requireNonNullElse(appliedPart, base);
    }

    /** The changes that are still with the task. */
    public ChangeSet rest(String frozenCommit) {
        Git git = checkout.git();
        Set<String> applied =
                Delta.results(Delta.between(git, base, baseOfRest())).keySet();
        return new ChangeSet(
                checkout,
                baseOfRest(),
                start,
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
        return new WorktreeRecord(
                moved, origin, base, start, prepared, checkoutState, modules, frozen, appliedPart, markers, inherited);
    }

    public WorktreeRecord write(Path directory) {
        ObjectNode json = Json.object()
                .put("format", Format.CURRENT)
                .put("top", checkout.top().toString())
                .put("git_directory", checkout.gitDirectory().toString())
                .put("common_directory", checkout.commonDirectory().toString())
                .put("prefix", checkout.prefix())
                .put("origin", origin)
                .put("base", base)
                .put("start", start)
                .put("prepared", prepared)
                .put("checkout_state", checkoutState)
                .put("frozen", frozen)
                .put("applied_part", appliedPart)
                .put("inherited", inherited)
                .set("markers", markers.toJson());
        json.set(
                "submodules",
                Json.array(
                        submodules,
                        module -> Json.object()
                                .put("path", module.path())
                                .put("git_directory", module.gitDirectory().toString())
                                .put("index", String.valueOf(module.index().getFileName()))));
        try {
            Disk.replace(directory.resolve(FILE), Json.write(json));
        } catch (IOException e) {
            throw Disk.failure("write", directory.resolve(FILE), e);
        }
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
