package dev.agentbridge.internal.request;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.answer.AnswerSchema;
import dev.agentbridge.internal.config.Limits;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.TaskRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Everything that is wrong with a request: with each option alone, with their combination, and with its size. Not thread-safe. */
public final class RequestCheck {
    private final List<String> problems = new ArrayList<>();
    private final List<Remedy> remedies = new ArrayList<>();

    public RequestCheck(TaskRequest request, Limits limits) {
        RequestOptions.ALL.stream().flatMap(option -> option.problems(request)).forEach(problems::add);
        boolean follows = request.from().isPresent();
        boolean joins = !request.after().isEmpty();
        if (request.isolation() == Isolation.NONE && (request.includeUncommitted() || follows || joins)) {
            add(
                    "uncommitted edits and an earlier task's changes can only come along into a worktree; do not run it in place");
        }
        if (request.includeUncommitted() && (follows || joins)) {
            add("a follow-up starts from the earlier task's changes; do not include the uncommitted edits");
        }
        if (follows && joins) {
            add("a task either follows up on one task or comes after several; name only one of the two");
        }
        if (!follows && (request.onto().isPresent() || request.isContinuing())) {
            add("only a follow-up can be merged onto a commit or resume a conversation; name the earlier task");
            remedies.add(Remedy.FOLLOW_UP);
        }
        limit(bytes(request), "bytes of task, context and criteria", limits.requestBytes(), "request_bytes");
        limit(request.criteria().size(), "criteria", limits.criteria(), "criteria");
        limit(request.owns().size(), "owned paths", limits.ownedPaths(), "owned_paths");
        request.schema().map(AnswerSchema::problems).ifPresent(problems::addAll);
    }

    /** The size of the task, context and criteria together. */
    public static long bytes(TaskRequest request) {
        return Stream.concat(Stream.of(request.text(), request.context()), request.criteria().stream())
                .mapToLong(text -> text.getBytes(UTF_8).length)
                .sum();
    }

    public void add(String problem) {
        problems.add(problem);
    }

    public List<String> problems() {
        return List.copyOf(problems);
    }

    /** Throws with every problem, if there is one. */
    public void require() {
        if (!problems.isEmpty()) {
            throw new BridgeException(BridgeException.Code.INVALID_REQUEST, problems, remedies.toArray(Remedy[]::new));
        }
    }

    private void limit(long count, String what, long most, String key) {
        if (count > most) {
            add("the request has " + count + " " + what + ", past the limit of " + most
                    + "; shorten it or raise limits." + key);
        }
    }
}
