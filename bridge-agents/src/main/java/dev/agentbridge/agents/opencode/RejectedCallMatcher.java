package dev.agentbridge.agents.opencode;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.model.Refusal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Pairs the calls that stdout shows as rejected with the lines on stderr that name the permission. A sub-agent's call
 * shows only on stderr, and the two streams arrive in any order.
 */
final class RejectedCallMatcher {
    private static final String START = "permission requested: ";
    private static final String END = "); auto-rejecting";
    private static final int MOST = 300;
    private static final int LONGEST = 8192;

    private record LoggedRequest(String permission, String resources) {}

    private record Call(String permission, Refusal refusal) {}

    private final Set<LoggedRequest> requests = new LinkedHashSet<>();
    private final Set<Call> calls = new LinkedHashSet<>();
    private @Nullable StringBuilder unfinished;

    void addCall(String permission, Refusal refusal) {
        if (calls.size() < MOST) {
            calls.add(new Call(permission, refusal));
        }
    }

    /**
     * Takes a line of stderr, and returns whether it belonged to a permission request. A request spans several lines if
     * its command does.
     */
    boolean addLine(String line) {
        if (unfinished == null && line.startsWith("! " + START)) {
            unfinished = new StringBuilder(Texts.bounded(line.substring(START.length() + 2), LONGEST));
        } else if (unfinished != null) {
            unfinished.append(Texts.bounded("\n" + line, Math.max(0, LONGEST - unfinished.length())));
        } else {
            return false;
        }
        if (line.endsWith(END)) {
            String text = unfinished.toString();
            int open = text.indexOf(" (");
            // A text that was cut keeps a wildcard, so that it is never granted as exact.
            String resources = text.endsWith(END) ? text.substring(0, text.length() - END.length()) : text + "*";
            if (open > 0 && open + 2 <= resources.length() && requests.size() < MOST) {
                requests.add(new LoggedRequest(
                        RequiredPermission.permissionOf(text.substring(0, open)), resources.substring(open + 2)));
            }
            unfinished = null;
        }
        return true;
    }

    /** The refusals that only stderr showed. */
    List<Refusal> unseenOnStdout() {
        Set<String> seen = calls.stream().map(call -> call.refusal().target()).collect(toSet());
        return refusals().stream()
                .filter(refusal -> !seen.contains(refusal.target()))
                .toList();
    }

    List<Refusal> refusals() {
        Set<LoggedRequest> unused = new LinkedHashSet<>(requests);
        Map<Call, Refusal> named = new LinkedHashMap<>();
        for (Call call : calls) {
            // Prefer an unused request, then the one that covers most of the call, since a shorter one may belong to
            // another call.
            Optional<LoggedRequest> own = requests.stream()
                    .filter(request -> fits(request, call))
                    .max(comparing((LoggedRequest request) -> unused.contains(request))
                            .thenComparingInt(request -> request.resources().length()));
            own.ifPresent(unused::remove);
            named.put(
                    call, own.map(request -> withNeed(call.refusal(), request)).orElse(call.refusal()));
        }
        List<Refusal> refusals = new ArrayList<>();
        named.forEach((call, refusal) -> {
            if (!refusal.permission().isEmpty()) {
                refusals.add(refusal);
            } else if (!call.permission().equals("task") || unused.isEmpty()) {
                Optional<LoggedRequest> outside = unused.stream()
                        .filter(request -> request.permission().equals("external_directory")
                                || request.permission().equals("doom_loop"))
                        .findFirst();
                outside.ifPresent(unused::remove);
                refusals.add(outside.map(request -> withNeed(refusal, request))
                        .orElse(
                                refusal.action().equals(Refusal.TOOL)
                                        ? refusal.withNeed(call.permission(), List.of())
                                        : refusal));
            }
        });
        unused.forEach(request -> refusals.add(Refusal.of(
                        RunParser.actionOf(request.permission()),
                        request.resources().equals("*") ? request.permission() : request.resources())
                .withNeed(
                        request.permission(),
                        request.resources().contains(", ") ? List.of() : List.of(request.resources()))));
        return List.copyOf(refusals);
    }

    private static boolean fits(LoggedRequest request, Call call) {
        String target = call.refusal().target();
        if (request.permission().equals("external_directory")) {
            return request.resources().length() > 2
                    && target.contains(
                            request.resources().substring(0, request.resources().length() - 2));
        }
        if (!request.permission().equals(call.permission())) {
            return false;
        }
        return switch (request.permission()) {
            case RequiredPermission.BASH -> !parts(request.resources(), target).isEmpty();
            case RequiredPermission.EDIT, "read" ->
                target.isEmpty()
                        || target.endsWith(request.resources())
                        || request.resources().endsWith(target.replaceFirst("^\\./", ""));
            default -> true;
        };
    }

    private static Refusal withNeed(Refusal refusal, LoggedRequest request) {
        if (request.permission().equals(RequiredPermission.BASH)) {
            return refusal.withNeed(RequiredPermission.BASH, parts(request.resources(), refusal.target()));
        }
        boolean oneResource =
                !request.resources().contains(", ") || refusal.target().endsWith(request.resources());
        Refusal named = refusal.target().isEmpty() ? Refusal.of(refusal.action(), request.resources()) : refusal;
        return named.withNeed(
                request.permission(),
                oneResource
                        ? List.of(request.resources())
                        : List.of(request.resources().split(", ", -1)));
    }

    /**
     * Splits a logged list of a command's parts. opencode joins them with ", ", which a part may contain too, so
     * neighbouring pieces are rejoined whenever the command contains them together.
     */
    private static List<String> parts(String joined, String command) {
        List<String> parts = new ArrayList<>();
        for (String piece : joined.split(", ", -1)) {
            String longer = parts.isEmpty() ? "" : parts.get(parts.size() - 1) + ", " + piece;
            if (!parts.isEmpty() && command.contains(longer)) {
                parts.set(parts.size() - 1, longer);
            } else if (command.contains(piece)) {
                parts.add(piece);
            } else {
                return List.of();
            }
        }
        return parts;
    }
}
