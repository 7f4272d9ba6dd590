package dev.agentbridge.internal.task;

import dev.agentbridge.internal.os.DirectoryChoice;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.TaskRequest;
import java.util.List;

/** What an imported file may choose on this machine: the parts of its request that the owner is shown, and no directory. */
public final class ImportedOptions {

    private ImportedOptions() {}

    /**
     * A request with only those parts of an imported one that the owner is shown. It starts empty, so an option that is added later stays
     * behind. Where the task runs is for the caller to say, and the file can ask for the sandbox but never against it.
     */
    public static TaskRequest.Builder shownPartsOf(TaskRequest foreign) {
        return TaskRequest.builder(foreign.text())
                .criteria(foreign.criteria())
                .context(foreign.context())
                .owns(foreign.owns())
                .model(foreign.model().orElse(null))
                .effort(foreign.effort().orElse(null))
                .schema(foreign.schema().orElse(null))
                .repair(foreign.repair().orElse(null))
                .verify(foreign.verify().orElse(null))
                .labels(foreign.labels())
                .sandbox(foreign.sandbox().filter(on -> on).orElse(null));
    }

    /** A task's options, with every directory left to the owner if the task was imported. */
    public static List<GrantOption> screened(TaskRecord task, List<GrantOption> options) {
        return task.origin().imported()
                ? options.stream()
                        .map(option -> option.grant().kind().equals(Grant.DIR) ? DirectoryChoice.leftToOwner() : option)
                        .distinct()
                        .toList()
                : options;
    }
}
