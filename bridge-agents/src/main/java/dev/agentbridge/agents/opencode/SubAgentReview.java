package dev.agentbridge.agents.opencode;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentContext;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.RunContext;

/** Looks at the sessions of a 2.x run's sub-agents, since opencode ends a run without waiting for those in the background. */
final class SubAgentReview {
    static final String INSTRUCTION = "\nRun no sub-agent in the background: this run ends with your answer.\n";

    private SubAgentReview() {}

    /** The result with the sub-agents' usage. It is a failure if one of them had not finished. */
    static AgentResult complete(RunContext run, AgentResult result, String session) {
        AgentContext.Reply reply = OpenCodeAdapter.ask(
                run, "api", OpenCodeAdapter.STANDALONE, "GET", "/api/session?limit=200&parentID=" + session);
        JsonNode sessions = Json.read(reply.stdout()).path("data");
        if (!sessions.isArray()) {
            run.warn("opencode did not list its sub-agents, so it is not known whether all of them finished");
            return result;
        }
        long start = run.startedAt().toEpochMilli();
        AgentResult.Builder completed = result.toBuilder();
        Usage usage = result.usage();
        for (JsonNode child : sessions) {
            JsonNode time = child.path("time");
            usage = time.path("created").asLong() >= start ? usage.plus(RunParser.usageOf(child)) : usage;
            if (time.path("busy").asLong() >= start
                    && time.path("idle").asLong() < time.path("busy").asLong()
                    && !wasCancelled(run, session, child.path("id").asText())) {
                completed.failure(new Failure(
                        Failure.Cause.NO_OUTPUT,
                        "opencode ended while its sub-agent \""
                                + Texts.bounded(child.path("title").asText(), 100)
                                + "\" was still working in the background; finish the work with a follow-up task"));
            }
        }
        return completed.usage(usage).build();
    }

    /** A sub-agent that was refused a call stays marked as busy, but the main agent was told that it had stopped. */
    private static boolean wasCancelled(RunContext run, String session, String child) {
        return OpenCodeAdapter.ask(
                        run, "api", OpenCodeAdapter.STANDALONE, "GET", "/api/session/" + session + "/message")
                .stdout()
                .contains("Subagent cancelled (sessionID: " + child + ")");
    }
}
