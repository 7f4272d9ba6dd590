package dev.agentbridge.agents.opencode;

import dev.agentbridge.agents.internal.AcpDialect;
import dev.agentbridge.model.Failure;
import java.util.Optional;

/** What the messages of {@code opencode acp} mean, where the protocol leaves that open. */
record OpenCodeDialect(boolean isVersion2) implements AcpDialect {
    /** Its modes are agents, and the adapter's configuration makes them ask. */
    @Override
    public boolean asksInEveryMode() {
        return true;
    }

    @Override
    public boolean mayAttachMentions() {
        return false;
    }

    @Override
    public boolean meansDeniedByRule(String error) {
        return ErrorTexts.meansDeniedByRule(error);
    }

    @Override
    public Optional<Failure> failureIn(String stderrLine) {
        return ErrorTexts.failureIn(stderrLine);
    }

    /** Version 1 reports only the turn's last model call, and neither version counts a sub-agent's. */
    @Override
    public boolean usageIsPartial(boolean calledTools, boolean calledSubAgent) {
        return isVersion2 ? calledSubAgent : calledTools;
    }

    /** Version 1 tells the client of each edit that was allowed, and writes the file itself too. */
    @Override
    public boolean asksNeedlessly(String method) {
        return method.equals("fs/write_text_file");
    }

    @Override
    public boolean namesFilesLate() {
        return !isVersion2;
    }

    @Override
    public boolean zeroCostMeansNoPrice() {
        return true;
    }
}
