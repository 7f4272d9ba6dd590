package dev.agentbridge.cli.bench;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentChannel;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.LineParser;
import dev.agentbridge.spi.RunContext;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A shell that asks for one approval, and says so the moment it has the answer. */
final class AskingAgent implements AgentAdapter {
    static final String SHELL = "/bin/sh";
    static final List<String> ARGUMENTS = List.of("-c", "echo asks; read -r answer; echo \"told $answer\"");
    static final String TOLD = "told true";

    /** The time at which each run was heard to have its answer. */
    final BlockingQueue<Long> told = new LinkedBlockingQueue<>();

    @Override
    public AgentDescriptor describe() {
        return AgentDescriptor.builder("asking").executable(SHELL).build();
    }

    @Override
    public Launch launch(RunContext run) {
        return Launch.dialogue(ARGUMENTS, Reader::new);
    }

    private final class Reader extends LineParser {
        private final AgentChannel channel;
        private boolean over;

        Reader(AgentChannel channel) {
            this.channel = channel;
        }

        @Override
        protected void onStdout(Line line) {
            if (line.text().equals(TOLD)) {
                told.add(System.nanoTime());
                over = true;
            } else {
                channel.hold(
                        Refusal.of(Refusal.COMMAND, "make"),
                        List.of(),
                        "make",
                        GrantOption.of(Grant.ONCE, "this one command"),
                        answer -> channel.send(Boolean.toString(answer.isAllowed())));
            }
        }

        @Override
        public boolean isOver() {
            return over;
        }

        @Override
        public AgentResult result() {
            return AgentResult.builder().answer(StandIn.ANSWER).finished(over).build();
        }
    }
}
