package dev.agentbridge.cli.review;

import static dev.agentbridge.cli.FrontEnds.name;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.ChangeReview;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.SafeText.ForPage;
import dev.agentbridge.model.Task;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A task's changes as its view reads them. */
final class Diffs {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

    private static final Pattern ENDS_IN_A_BARE_LINE_FEED = Pattern.compile("(?md)^[-+ ].*(?<!\r)\n(?!\\\\)");

    private Diffs() {}

    /** The task is read first, so an amend in between leaves the page with an old id, which no decision takes. */
    static JsonNode of(Task task, ChangeReview changes) {
        Set<String> checkFiles = Set.copyOf(changes.checkFiles(task.id()));
        ObjectNode json = JSON.objectNode()
                .put("changesId", task.changesId().orElse(null))
                .put("message", changes.commitMessage(task.id()));
        ArrayNode files = json.putArray("files");
        changes.diff(task.id())
                .forEach(file -> files.add(file(file)
                        .put("isCheck", checkFiles.contains(file.change().path()))
                        .put("applied", task.appliedAt().isPresent())));
        changes.appliedParts(task.id())
                .forEach(file -> files.add(file(file).put("isCheck", false).put("applied", true)));
        return json;
    }

    /** The path is what the owner reads, and the name is what the page sends back. */
    private static ObjectNode file(FileDiff file) {
        // Where every line ends alike, that is said once and not spelled out on each.
        boolean isCrlf = file.hunks().contains("\r\n")
                && !ENDS_IN_A_BARE_LINE_FEED.matcher(file.hunks()).find();
        return JSON.objectNode()
                .put("name", file.change().path())
                .put("path", ForPage.line(file.change().path()))
                .put("content", file.contentId().orElse(""))
                .put("kind", name(file.change().kind()))
                .put("added", file.added())
                .put("removed", file.removed())
                .put(
                        "notes",
                        ForPage.line(Stream.concat(
                                        file.notes().stream(), Stream.of("CRLF").filter(any -> isCrlf))
                                .collect(joining(", "))))
                .put("hunks", ForPage.lines(isCrlf ? file.hunks().replace("\r\n", "\n") : file.hunks()));
    }
}
