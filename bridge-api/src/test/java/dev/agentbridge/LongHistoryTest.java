package dev.agentbridge;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.PruneReport;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskQuery;
import dev.agentbridge.model.TaskStatus;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A history so long that summaries are kept, in a state directory to which a version that keeps none writes too. */
class LongHistoryTest {
    private static final Instant LONG_AGO = Instant.parse("2020-01-01T00:00:00Z");
    private static final int TASKS = 250;

    @AutoClose
    private final Bench bench = new Bench();

    private final AgentBridge bridge = bench.open();
    private Task original;
    private String template;

    @BeforeEach
    void addHistory() throws Exception {
        original = bridge.tasks().run(bench.request("answer Done."));
        template = Files.readString(bench.record(original)).replaceAll("\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z", "WHEN");
        for (int i = 0; i < TASKS; i++) {
            Files.writeString(record(i), copy(i, LONG_AGO.plusSeconds(i)));
            Files.setLastModifiedTime(record(i), FileTime.from(LONG_AGO));
        }
        assertThat(newest(2)).containsExactly(original.id(), id(TASKS - 1));
    }

    @Test
    void aLimitedListAndAPruneWithNothingDueReadNoOldRecord() throws Exception {
        Files.writeString(record(0), "Reading this would be reported.");
        Task pending = bridge.tasks().run(bench.request("need make"));

        AgentBridge another = bench.open();

        assertThat(another.tasks().list(TaskQuery.all().limitedTo(2)))
                .extracting(Task::id)
                .containsExactly(pending.id(), original.id());
        assertThat(another.tasks().list(TaskQuery.all().stillOpen()))
                .extracting(Task::id)
                .containsExactly(pending.id());
        PruneReport report = another.tasks().prune(Duration.ofDays(100_000));
        assertThat(report.kept()).hasSize(101);
        assertThat(report.moreRecent()).isEqualTo(TASKS + 2 - 101);
        assertThat(bench.problems).isEmpty();

        another.approvals().dismiss(pending.id());
        assertThat(bridge.tasks().list(TaskQuery.all().stillOpen())).isEmpty();
    }

    @Test
    void whatAnotherVersionAddsChangesOrRemovesIsSeenAtOnceAlsoAfterAWriteOfThisOne() throws Exception {
        Disk.replace(record(TASKS), copy(TASKS, Instant.now()));
        assertThat(newest(2)).containsExactly(id(TASKS), original.id());

        Disk.replace(record(7), copy(7, Instant.now()));
        Task own = bridge.tasks().run(bench.request("answer Done."));
        assertThat(newest(3)).containsExactly(own.id(), id(7), id(TASKS));

        Files.delete(record(7));
        assertThat(bridge.tasks().list()).hasSize(TASKS + 2);
        assertThat(bench.problems).isEmpty();
    }

    @Test
    void pruneFindsExactlyWhatIsDue() throws Exception {
        Clock clock = Clock.fixed(LONG_AGO.plusSeconds(109), ZoneOffset.UTC);

        List<Task> removed = bench.open(builder -> builder.clock(clock))
                .tasks()
                .prune(Duration.ofSeconds(100))
                .removed();

        assertThat(removed)
                .extracting(Task::id)
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(0, 10).mapToObj(LongHistoryTest::id).toList());
        assertThat(bridge.tasks().list()).hasSize(TASKS + 1 - 10);
    }

    @Test
    void aDamagedRecordIsReportedUntilItIsRestoredInItsPlace() throws Exception {
        Disk.replace(record(3), "{");
        assertThat(newest(1)).containsExactly(original.id());
        assertThat(bench.problems).singleElement().asString().contains(id(3));

        Files.writeString(record(3), copy(3, LONG_AGO.plusSeconds(3)));

        assertThat(newest(TASKS + 1)).endsWith(id(4), id(3), id(2), id(1), id(0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"cut", "altered", "missing", "blocked"})
    void aCatalogThatCannotBeUsedChangesNoAnswer(String how) throws Exception {
        List<String> all = newest(TASKS + 1);
        Path catalog = bench.state.resolve("cache/catalog-1");
        String content = Files.readString(catalog, ISO_8859_1);
        switch (how) {
            case "cut" -> Files.writeString(catalog, content.substring(0, content.length() - 50), ISO_8859_1);
            case "altered" -> Files.writeString(catalog, content.replace(id(5), id(6)), ISO_8859_1);
            default -> Trash.removeNow(Disk.parent(catalog));
        }
        if (how.equals("blocked")) {
            Files.createFile(Disk.parent(catalog));
        }

        assertThat(bench.open().tasks().list()).extracting(Task::id).isEqualTo(all);
    }

    @Test
    void aDailyBudgetCountsEveryLineOnceWhoeverWroteItAndInWhateverOrder() throws Exception {
        Clock noon = Clock.fixed(Instant.parse("2030-06-02T12:00:00Z"), ZoneOffset.UTC);
        TaskHandle running = bridge.tasks().submit(bench.request("await never"));
        Path log = bench.state.resolve("usage.jsonl");
        Files.writeString(
                log,
                usage(running.id(), "2030-06-02T01:00:00Z", 5000)
                        + IntStream.range(0, 600)
                                .mapToObj(i -> usage(id(i), "2030-06-0" + (1 + i % 3) + "T23:30:00Z", 1))
                                .collect(Collectors.joining()));
        assertTokensToday(5200, noon);
        assertThat(bench.state.resolve("cache/recent-usage.json")).exists();

        Files.writeString(
                log,
                usage(running.id(), "2030-06-02T02:00:00Z", 1000) + usage("later", "2030-06-02T00:00:00Z", 7),
                StandardOpenOption.APPEND);
        assertTokensToday(1207, noon);
        assertTokensToday(200, Clock.offset(noon, Duration.ofDays(-1)));
        assertTokensToday(200, Clock.offset(noon, Duration.ofDays(1)));

        Files.write(log, Files.readAllLines(log).stream().skip(1 + 3).toList());
        assertTokensToday(1206, noon);
    }

    /** A budget of so many tokens is spent, and one of a token more is not. */
    private void assertTokensToday(long tokens, Clock clock) throws Exception {
        try (AgentBridge then = bench.open(builder -> builder.clock(clock))) {
            bench.configure("{'budget': {'tokens_per_day': " + tokens + "}}");
            Bench.refusal(BridgeException.Code.BUDGET, () -> then.tasks().submit(bench.request("answer Done.")));
            bench.configure("{'budget': {'tokens_per_day': " + (tokens + 1) + "}} ");
            assertThat(then.tasks().run(bench.request("answer Done.")).status()).isEqualTo(TaskStatus.COMPLETED);
            assertThat(then.usage())
                    .filteredOn(day -> day.day().equals(LocalDate.now(clock)))
                    .singleElement()
                    .satisfies(day -> assertThat(day.usage().totalTokens()).isEqualTo(tokens));
        }
    }

    private static String usage(String task, String at, int tokens) {
        return "{'format':1,'at':'%s','task_id':'%s','attempt':0,'agent':'alpha','duration_ms':1,'usage':{'input_tokens':%d,'output_tokens':0}}\n"
                .formatted(at, task, tokens)
                .replace('\'', '"');
    }

    private List<String> newest(int count) {
        return bridge.tasks().list(TaskQuery.all().limitedTo(count)).stream()
                .map(Task::id)
                .toList();
    }

    private String copy(int number, Instant when) {
        return template.replace(original.id(), id(number)).replace("WHEN", when.toString());
    }

    private Path record(int number) {
        return bench.state.resolve("tasks/" + id(number) + ".json");
    }

    private static String id(int number) {
        return "%012x".formatted(number);
    }
}
