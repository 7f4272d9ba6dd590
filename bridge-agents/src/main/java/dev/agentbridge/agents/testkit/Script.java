package dev.agentbridge.agents.testkit;

import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.model.Failure;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** What a {@link ScriptedAgent} or a {@link ScriptedModel} does, step by step. Immutable: each method gives a longer script. */
public final class Script {
    enum Kind {
        WRITE,
        RUN,
        ESCALATE,
        CALL,
        PAUSE,
        FAIL,
        RESPOND,
        ANSWER
    }

    record Step(Kind kind, String subject, String content) {

        /** This write or command as a call to an agent's tool for it. A call stays as it is. */
        Step asCall(String shellTool, String writeTool, String pathField, String contentField) {
            return switch (kind) {
                case CALL -> this;
                case WRITE ->
                    new Step(
                            Kind.CALL,
                            writeTool,
                            Json.write(Json.object().put(pathField, subject).put(contentField, content)));
                default ->
                    new Step(Kind.CALL, shellTool, Json.write(Json.object().put("command", subject)));
            };
        }
    }

    final List<Step> steps;

    private Script(List<Step> steps) {
        this.steps = steps;
    }

    /** A script with no steps yet. */
    public static Script start() {
        return new Script(List.of());
    }

    /** Writes a file, whose path is absolute or relative to the working directory. */
    public Script write(String path, String content) {
        return then(Kind.WRITE, path, content);
    }

    /** Asks to run a command. A model's agent really runs it; the scripted agent only needs the permission to. */
    public Script run(String command) {
        return then(Kind.RUN, command, "");
    }

    /** Like {@link #run}, but codex is asked to run it outside its sandbox, which is when codex asks the owner. */
    public Script runOutsideSandbox(String command) {
        return then(Kind.ESCALATE, command, "");
    }

    /**
     * Has a model call one of the agent's tools by the agent's own name for it, such as a sub-agent's or an MCP server's.
     * A tool that codex keeps in a namespace is written {@code namespace/name}. The scripted agent skips this step.
     */
    public Script call(String tool, String jsonArguments) {
        return then(Kind.CALL, tool, jsonArguments);
    }

    /** Has a model answer this request and every later one with an HTTP error. The scripted agent fails. */
    public Script respondWithError(int status, String jsonBody) {
        return then(Kind.RESPOND, Integer.toString(status), jsonBody);
    }

    /** Does nothing for a while. */
    public Script pause(Duration time) {
        return then(Kind.PAUSE, Long.toString(time.toMillis()), "");
    }

    /** Ends the run with a failure. A model turns a quota or sign-in failure into its HTTP error, and any other into 400. */
    public Script fail(Failure.Cause cause) {
        return then(Kind.FAIL, cause.name(), "");
    }

    /** Ends the run with this answer. */
    public Script answer(String text) {
        return then(Kind.ANSWER, text, "");
    }

    private Script then(Kind kind, String subject, String content) {
        return new Script(Stream.concat(steps.stream(), Stream.of(new Step(kind, subject, content)))
                .toList());
    }
}
