package dev.agentbridge.internal.changes;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.model.SafeText;
import java.text.BreakIterator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The message of a commit whose owner gave none. */
public final class CommitMessage {
    private static final int LONGEST_SUBJECT = 72;
    private static final Pattern FIRST_SENTENCE = Pattern.compile("(.{20,}?)[.!?]\\s+\\p{Lu}");

    private CommitMessage() {}

    /** Takes the tasks whose changes the commit holds, earliest first. A re-run has the request of the task before it. */
    public static String of(List<TaskRecord> chain) {
        List<String> requests = chain.stream()
                .map(task -> SafeText.prose(
                        task.maskedRequest().text().replace("\r\n", "\n").strip()))
                .distinct()
                .toList();
        String subject = subject(requests.get(0));
        String body = requests.stream()
                .map(request -> request.startsWith(subject + "\n")
                        ? request.substring(subject.length()).strip()
                        : request)
                .filter(request -> !request.equals(subject))
                .collect(joining("\n\n"));
        String agents = chain.stream()
                .filter(task -> !task.rerun().skipsAgent())
                .map(task -> "Agent: " + SafeText.line(task.work().agent()) + "\n")
                .distinct()
                .collect(joining());
        return Stream.of(
                        subject,
                        body,
                        agents + "Agent-Bridge-Task: "
                                + chain.get(chain.size() - 1).id())
                .filter(part -> !part.isEmpty())
                .collect(joining("\n\n"));
    }

    /** The first line if it is short, or else its first sentence, or else as many whole words as fit. */
    static String subject(String request) {
        String line = request.lines().findFirst().orElse("").strip();
        if (line.length() <= LONGEST_SUBJECT) {
            return line;
        }
        Matcher sentence = FIRST_SENTENCE.matcher(line).region(0, Math.min(line.length(), LONGEST_SUBJECT + 3));
        if (sentence.lookingAt()) {
            return sentence.group(1);
        }
        // Unlike a search for spaces, this also finds where a line may break in a script that has none.
        BreakIterator breaks = BreakIterator.getLineInstance(Locale.ROOT);
        breaks.setText(line);
        int room = LONGEST_SUBJECT - "...".length();
        int space = line.lastIndexOf(' ', room);
        int end = space > 0 ? space : breaks.preceding(room + 1);
        return end > 0 ? line.substring(0, end).stripTrailing() + "..." : "Apply an agent's changes";
    }
}
