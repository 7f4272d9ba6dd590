package dev.agentbridge.agents.internal;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.AgentChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** A channel that remembers what a parser did, and leaves each request waiting. */
public final class RecordingChannel implements AgentChannel {
    public record Held(Refusal call, String detail, GrantOption option, Consumer<Boolean> answer) {}

    public final List<TaskEvent> events = new ArrayList<>();
    public final List<String> sent = new ArrayList<>();
    public final List<Held> held = new ArrayList<>();
    public final List<Held> withdrawn = new ArrayList<>();

    @Override
    public void emit(TaskEvent event) {
        events.add(event);
    }

    @Override
    public void send(String line) {
        sent.add(line);
    }

    @Override
    public void closeInput() {}

    @Override
    public Runnable hold(Refusal call, List<Grant> needs, String detail, GrantOption option, Consumer<Answer> answer) {
        Held request = new Held(call, detail, option, allowed -> answer.accept(new Answer(allowed, Optional.empty())));
        held.add(request);
        return () -> withdrawn.add(request);
    }
}
