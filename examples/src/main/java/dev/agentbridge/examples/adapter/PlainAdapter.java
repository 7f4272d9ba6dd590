package dev.agentbridge.examples.adapter;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.LineParser;
import dev.agentbridge.spi.RunContext;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Runs any program that reads its prompt from stdin and prints the lines {@code say TEXT}, {@code refused COMMAND} and,
 * last, {@code done}. Each granted command reaches it as {@code --allow=COMMAND}. Thread-safe.
 */
public final class PlainAdapter implements AgentAdapter {
    /** For {@link java.util.ServiceLoader}. */
    public PlainAdapter() {}

    @Override
    public AgentDescriptor describe() {
        return AgentDescriptor.builder("plain")
                .executable(null) // Each profile names its own program.
                .grantKinds(List.of(Grant.COMMAND))
                .build();
    }

    @Override
    public Launch launch(RunContext run) {
        List<String> arguments = new ArrayList<>(run.profile().list("args"));
        run.granted(Grant.COMMAND).forEach(command -> arguments.add("--allow=" + command));
        return Launch.oneShot(arguments, run.prompt(), Parser::new);
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        return refusals.stream()
                .filter(refusal -> refusal.action().equals(Refusal.COMMAND))
                .map(refusal -> GrantOption.of(Grant.command(refusal.target()), "exactly this command")
                        .withSuggested(true))
                .toList();
    }

    private static final class Parser extends LineParser {
        private final AgentResult.Builder result = AgentResult.builder();
        private final Consumer<TaskEvent> events;
        private boolean done;

        Parser(Consumer<TaskEvent> events) {
            this.events = events;
        }

        @Override
        protected void onStdout(Line line) {
            String[] words = line.text().split(" ", 2);
            String rest = words.length == 2 ? words[1] : "";
            switch (words[0]) {
                case "say" -> {
                    result.answer(rest);
                    events.accept(new TaskEvent.Message(rest));
                }
                case "refused" -> {
                    Refusal refusal = Refusal.of(Refusal.COMMAND, rest);
                    result.addRefusal(refusal);
                    events.accept(new TaskEvent.Refused(refusal));
                }
                case "done" -> done = true;
                default -> {}
            }
        }

        @Override
        public boolean isOver() {
            return done;
        }

        @Override
        public AgentResult result() {
            return result.finished(done).build();
        }
    }
}
