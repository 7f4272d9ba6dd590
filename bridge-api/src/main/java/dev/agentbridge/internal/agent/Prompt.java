package dev.agentbridge.internal.agent;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.TaskRequest;
import java.nio.file.Path;
import java.util.List;

/** What an agent is told. It depends on the request alone, so a re-run is told the same, byte for byte. */
public final class Prompt {
    private Prompt() {}

    public static String of(TaskRequest request) {
        // The heading also keeps a task that starts with a slash from being read as a command of the CLI.
        StringBuilder prompt =
                new StringBuilder("# Task\n\n").append(request.text()).append('\n');
        if (!request.criteria().isEmpty()) {
            prompt.append("\n# Acceptance criteria\n\n").append(bullets(request.criteria()));
        }
        if (!request.context().isBlank()) {
            prompt.append("\n# Context\n\n").append(request.context()).append('\n');
        }
        return prompt.append(
                        "\n# Paths you own\n\nChange nothing outside these, which are relative to the working directory.\n\n")
                .append(bullets(request.owns()))
                .append("\n# How to work\n\nAutonomy: ")
                .append(
                        switch (request.autonomy()) {
                            case SUGGEST -> "suggest. Describe the changes you would make, and make none.";
                            case AUTO -> "auto. Make the changes that the task needs, and no others.";
                            case FULL ->
                                "full. Settle open questions yourself, make the changes, and check that they work.";
                        })
                .append(
                        "\n\nIf a command, edit or connection is refused, stop and report exactly what was refused and why you need it."
                                + " Do not try another route: the owner can grant it.\n")
                .toString();
    }

    /** A resumed conversation still holds the refusal and the old directory, so the prompt says that both have changed. */
    public static String resumed(TaskRequest request, Path directory) {
        return of(request) + "\n# Continuing\n\nThe owner has answered your refusals. Your earlier changes are in "
                + directory
                + ", which is your working directory now. Try what was refused again there, and finish the task.\n";
    }

    private static String bullets(List<String> items) {
        return items.stream().map(item -> "- " + item + "\n").collect(joining());
    }
}
