package dev.agentbridge.agents.opencode;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.BoundedTreeReader;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.RunContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Moves a session to the run's directory. opencode resumes a session where it began, wherever it is started, which for a
 * continued task would be the earlier task's worktree.
 */
final class SessionMover {
    private SessionMover() {}

    /** The session to resume; empty when there is none, or when it could not be brought here. */
    static Optional<String> resumable(RunContext run) {
        Optional<String> session = run.conversationId();
        if (session.isEmpty()
                || !run.resumesElsewhere()
                || (OpenCodeAdapter.isVersion2(run) ? move(run, session.get()) : reimport(run, session.get()))) {
            return session;
        }
        run.warn("opencode's session could not be moved to the new worktree, so a new one was started");
        return Optional.empty();
    }

    /**
     * Whether the session has a move pending. 2.x performs the move only when the session next runs, and until then its
     * ACP server cannot open it in the new directory.
     */
    static boolean movesWithNextRun(RunContext run) {
        return run.resumesElsewhere() && OpenCodeAdapter.isVersion2(run);
    }

    private static boolean move(RunContext run, String session) {
        AgentContext.Reply reply = OpenCodeAdapter.ask(
                run,
                "api",
                OpenCodeAdapter.STANDALONE,
                "POST",
                "/api/session/" + session + "/move",
                "--data",
                Json.write(Json.object().put("directory", run.directory().toString())));
        return reply.exitCode() == 0 && reply.stdout().isBlank();
    }

    /** 1.x has no move, but importing a session's description again takes it to the current directory. */
    private static boolean reimport(RunContext run, String session) {
        JsonNode info = info(run, session);
        if (!info.isObject()) {
            return false;
        }
        try {
            // A query in the sandbox has a temporary directory of its own, but shares the data folder.
            Path data = OpenCodeNeeds.data(run);
            Path file = run.isSandboxed()
                    ? Files.createTempFile(run.sessionFolder(data), "session-", ".json")
                    : Files.createTempFile("agent-bridge-session-", ".json");
            try {
                Files.writeString(
                        file,
                        Json.write(Json.object().<ObjectNode>set("info", info).set("messages", Json.array(List.of()))));
                OpenCodeAdapter.ask(
                        run, "import", (run.isSandboxed() ? data.resolve(file.getFileName()) : file).toString());
            } finally {
                Files.delete(file);
            }
        } catch (IOException e) {
            return false;
        }
        return info(run, session)
                .path("directory")
                .asText()
                .equals(run.directory().toString());
    }

    /** Reads only the start of the export, since a long conversation's is cut short. */
    private static JsonNode info(RunContext run, String session) {
        try (JsonParser export = Json.LENIENT.createParser(
                OpenCodeAdapter.ask(run, "export", session).stdout())) {
            boolean startsWithInfo = export.nextToken() == JsonToken.START_OBJECT
                    && "info".equals(export.nextFieldName())
                    && export.nextToken() == JsonToken.START_OBJECT;
            return startsWithInfo
                    ? new BoundedTreeReader(null, Integer.MAX_VALUE).value(export)
                    : MissingNode.getInstance();
        } catch (IOException notJson) {
            return MissingNode.getInstance();
        }
    }
}
