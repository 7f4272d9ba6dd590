package dev.agentbridge.agents.codex;

import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.agents.internal.AgentFiles;
import dev.agentbridge.agents.internal.Texts;
import java.io.File;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Finds session files, which codex keeps by year, month and day, one for each thread. */
final class SessionFiles {
    private static final int OPENING_BYTES = 4096;
    private static final long COARSEST_FILE_TIME_MILLIS = 2000;

    private SessionFiles() {}

    /**
     * The thread's own file, followed by the files of its sub-agents, at any depth, that were written after the given
     * time.
     */
    static List<File> of(File sessions, String thread, Instant since) {
        List<File> subAgents = new ArrayList<>();
        Stream<File> days =
                newestFirst(sessions).flatMap(SessionFiles::newestFirst).flatMap(SessionFiles::newestFirst);
        // A sub-agent is younger than the thread that started it, so the search ends with that thread's day.
        for (File day : days.toList()) {
            File own = null;
            for (File file : newestFirst(day).toList()) {
                if (own == null && file.getName().endsWith("-" + thread + ".jsonl")) {
                    own = file;
                } else if (file.lastModified() >= since.toEpochMilli() - COARSEST_FILE_TIME_MILLIS
                        && descendsFrom(file, thread)) {
                    subAgents.add(0, file);
                }
            }
            if (own != null) {
                subAgents.add(0, own);
                return subAgents;
            }
        }
        return List.of();
    }

    /**
     * Checks the ids at the start of a session file. In a sub-agent's file, "session_id" names the top-level thread.
     */
    private static boolean descendsFrom(File file, String thread) {
        try {
            String opening = AgentFiles.readStart(file.toPath(), OPENING_BYTES);
            return opening.contains("\"parent_thread_id\":\"")
                    && Texts.containsAny(
                            opening,
                            List.of("\"session_id\":\"" + thread + "\"", "\"parent_thread_id\":\"" + thread + "\""));
        } catch (IOException goneOrSomeoneElses) {
            return false;
        }
    }

    private static Stream<File> newestFirst(File folder) {
        return Arrays.stream(requireNonNullElse(folder.listFiles(), new File[0]))
                .sorted(Comparator.reverseOrder());
    }
}
