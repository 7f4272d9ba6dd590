package dev.agentbridge.isolation.worktree;

import dev.agentbridge.isolation.diff.ConflictMarkers;
import org.jspecify.annotations.Nullable;

/**
 * The commits that a task's worktree comes from.
 *
 * @param origin the commit at HEAD when the work began, which another clone can be expected to have
 * @param base what the changes are counted from: the origin, or a commit that adds uncommitted edits to it
 * @param start what the worktree was checked out at, which has an earlier task's changes where this one continues it
 * @param markers what a merge marked, in this task or one that it continues
 * @param inherited the merged work of the tasks that this one comes after; null if there are none
 */
public record Lineage(
        String origin,
        String base,
        String start,
        ConflictMarkers markers,
        @Nullable String inherited) {
    /** Work that starts at its base, with nothing merged. */
    static Lineage fresh(String origin, String base) {
        return new Lineage(origin, base, base, ConflictMarkers.NONE, null);
    }
}
