package dev.agentbridge.internal.record;

import dev.agentbridge.internal.os.DirectoryChoice;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import java.util.List;

/** An imported file names no directory of this machine, so the owner chooses each one that is to be granted. */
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
