package dev.agentbridge.agents.opencode;

import dev.agentbridge.spi.RunContext;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Tells {@code opencode run} its model and its reasoning effort, which opencode calls the model's variant. */
final class ModelChoice {
    private ModelChoice() {}

    static List<String> arguments(RunContext run) {
        List<String> model = run.model().map(name -> List.of("--model", name)).orElse(List.of());
        String effort = run.effort().orElse(null);
        if (effort == null) {
            return model;
        }
        if (!OpenCodeAdapter.isVersion2(run)) {
            return Stream.concat(model.stream(), Stream.of("--variant", effort)).toList();
        }
        // 2.x takes a variant only as the end of a model's name.
        Optional<String> named = run.model().or(() -> OwnerRules.read(run).flatMap(OwnerRules::model));
        if (named.isEmpty()) {
            run.warn(
                    "opencode 2 sets the reasoning effort only for a named model, so that was not used; name the model");
        }
        return named.map(name -> List.of("--model", name.replaceFirst("#.*", "") + "#" + effort))
                .orElse(model);
    }
}
