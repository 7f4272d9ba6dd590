package dev.agentbridge.internal.task;

import dev.agentbridge.internal.os.DirectoryChoice;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import java.util.List;

/** Keeps an imported file from choosing a directory on this machine, where the same path may hold anything. */
public final class ImportedOptions {

    private ImportedOptions() {}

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
