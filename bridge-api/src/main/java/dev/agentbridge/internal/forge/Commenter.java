package dev.agentbridge.internal.forge;

import dev.agentbridge.internal.permission.Decider;
import dev.agentbridge.internal.record.DecisionRecord;
import dev.agentbridge.internal.record.ForgeLabels;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.spi.Forge;
import java.util.Map;

/**
 * A person who may write to the repository, and who has asked for something there. Immutable.
 *
 * @param job the request whose options every task of theirs gets, whatever an earlier task had
 */
record Commenter(Forge.Event event, TaskRequest job) implements Decider {
    @Override
    public DecisionRecord sign(DecisionRecord line) {
        return line.askedBy(event.person().login(), event.link());
    }

    @Override
    public TaskRequest repeat(TaskRequest recorded) {
        TaskRequest.Builder request =
                underJob(recorded).toBuilder().from(recorded.from().orElse(null));
        labels().forEach(request::label);
        return request.label(ForgeLabels.APPROVES, "true").build();
    }

    /** What an earlier task was asked, with none of its options. */
    TaskRequest underJob(TaskRequest recorded) {
        TaskRequest.Builder request = job.toBuilder()
                .text(recorded.text())
                .context(recorded.context())
                .workspace(recorded.workspace())
                .labels(recorded.labels());
        job.labels().forEach(request::label);
        return request.build();
    }

    TaskRequest.Builder ask(String text, String context) {
        TaskRequest.Builder request =
                job.toBuilder().text(text).context(context).key(event.link());
        labels().forEach(request::label);
        return request;
    }

    Map<String, String> labels() {
        return Map.of(
                ForgeLabels.EVENT,
                event.link(),
                ForgeLabels.PERSON,
                event.person().login());
    }
}
