package dev.agentbridge.isolation.forge;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.internal.json.Json;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One repository on Gitea. Not thread-safe. */
final class Gitea extends RestForge {
    /** Gitea takes a pull request for a draft by the start of its title. */
    private static final String DRAFT = "WIP: ";

    private static final Pattern DRAFT_MARK = Pattern.compile("(?i)^(WIP:|\\[WIP])\\s*");

    Gitea(RestClient client, String repository) {
        super(client, repository);
    }

    /** They are listed only under their reviews, and a comment on a removed line has its number in another field. */
    @Override
    public List<Comment> lineComments(int number) {
        return reviews(number)
                .filter(review -> review.path("comments_count").asInt() > 0
                        && !review.path("state").asText().equals("PENDING"))
                .map(review -> review.path("id").asText())
                .flatMap(id -> get("/pulls/" + number + "/reviews/" + id + "/comments", Permission.READ_PULL_REQUESTS)
                        .valueStream()
                        .map(comment -> comment(comment, id, "position", "original_position")))
                .toList();
    }

    /** The list cannot be filtered by branch. */
    @Override
    public Optional<PullRequest> pullRequestFrom(String branch) {
        return list("/pulls?state=all&", Permission.READ_PULL_REQUESTS)
                .map(this::pullRequest)
                .filter(request -> request.branch().equals(branch))
                .findFirst();
    }

    @Override
    public PullRequest open(String branch, String base, String title, String body, boolean isDraft) {
        ObjectNode request = Json.object()
                .put("head", branch)
                .put("base", base)
                .put("title", (isDraft ? DRAFT : "") + title)
                .put("body", body);
        return pullRequest(send("POST", "/pulls", request, Permission.WRITE_PULL_REQUESTS));
    }

    @Override
    public PullRequest update(PullRequest request, String body, boolean isDraft) {
        ObjectNode change = Json.object()
                .put("title", (isDraft ? DRAFT : "") + request.title())
                .put("body", body);
        return pullRequest(send("PATCH", "/pulls/" + request.number(), change, Permission.WRITE_PULL_REQUESTS));
    }

    @Override
    PullRequest pullRequest(JsonNode json) {
        PullRequest read = super.pullRequest(json);
        Matcher mark = DRAFT_MARK.matcher(read.title());
        boolean isDraft = mark.find();
        return new PullRequest(
                read.number(),
                read.link(),
                read.branch(),
                read.base(),
                mark.replaceFirst(""),
                read.body(),
                read.isOpen(),
                isDraft);
    }

    /** Once a branch has been deleted, only the label still names it. */
    @Override
    String branchOf(JsonNode head) {
        return head.path("label").asText();
    }

    @Override
    String nameOf(Permission permission) {
        return switch (permission) {
            case READ_ISSUES -> "the scope read:issue";
            case WRITE_ISSUES -> "the scope write:issue";
            case READ_PULL_REQUESTS -> "the scope read:repository";
            case WRITE_PULL_REQUESTS -> "the scope write:repository";
            case READ_COLLABORATORS -> "the scope read:repository, and belongs to an administrator of the repository";
        };
    }

    @Override
    String pageSize() {
        return "limit=50";
    }

    /** Older versions tell only which labels the issue has now, so there an issue starts one task by its label, and no more. */
    @Override
    Optional<Event> readLabel(JsonNode event) {
        JsonNode added = event.has("label") ? Json.array().add(event.path("label")) : event.at("/changes/added_labels");
        return Optional.of(
                        event.has("label") || event.path("changes").has("added_labels")
                                ? labelled(
                                        event,
                                        added.valueStream(),
                                        event.at("/issue/updated_at").asText())
                                : labelled(event, event.at("/issue/labels").valueStream(), ""))
                .filter(any -> event.path("action").asText().matches("labeled|label_updated"));
    }

    /** The event does not name its review, which is the sender's last that asks for changes in these words. */
    @Override
    Optional<Event> readReview(JsonNode event) {
        JsonNode told = event.path("review");
        if (!event.path("action").asText().matches("reviewed|submitted")
                || !(told.path("type").asText().equals("pull_request_review_rejected")
                        || told.path("state").asText().matches("(?i)changes_requested|request_changes"))) {
            return Optional.empty();
        }
        Person sender = person(told.has("user") ? told.path("user") : event.path("sender"));
        JsonNode request = event.path("pull_request");
        int number = request.path("number").asInt();
        String words = told.path("content").asText(told.path("body").asText(""));
        return reviews(number)
                .filter(review -> review.path("state").asText().equals("REQUEST_CHANGES")
                        && person(review.path("user")).equals(sender))
                .filter(review -> told.has("id")
                        ? review.path("id").asLong() == told.path("id").asLong()
                        : review.path("body").asText().equals(words))
                .reduce((earlier, later) -> later)
                .map(review -> new Event(
                        Event.Kind.CHANGES_REQUESTED,
                        sender,
                        number,
                        words,
                        review.path("id").asText(),
                        link(review, request, "#review-")));
    }

    private Stream<JsonNode> reviews(int number) {
        return list("/pulls/" + number + "/reviews?", Permission.READ_PULL_REQUESTS);
    }
}
