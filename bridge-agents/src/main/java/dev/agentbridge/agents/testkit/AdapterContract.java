package dev.agentbridge.agents.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.agentbridge.agents.internal.RecordingChannel;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.OutputParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/**
 * Checks the rules that every adapter has to keep, without starting its agent. The methods are safe on any thread.
 *
 * <pre>{@code
 * AdapterContract.check(new MyAdapter(), Files.readAllBytes(savedOutputOfAFinishedRun), tempDirectory);
 * }</pre>
 */
public final class AdapterContract {
    private static final List<Refusal> REFUSALS = List.of(
            Refusal.of(Refusal.COMMAND, "make test"),
            Refusal.of(Refusal.EDIT, "notes.txt"),
            Refusal.of(Refusal.NETWORK, "https://example.com/"),
            Refusal.of(Refusal.TOOL, ""));
    private static final int SAMPLES = 200;

    private final AgentAdapter adapter;
    private final byte[] finishedRun;
    private final Path scratch;
    private final List<String> broken = new ArrayList<>();

    private AdapterContract(AgentAdapter adapter, byte[] finishedRun, Path scratch) {
        this.adapter = adapter;
        this.finishedRun = finishedRun;
        this.scratch = scratch;
    }

    /**
     * Checks an adapter.
     *
     * @param finishedRun the stdout of a run that completed, whose last line is the agent's sign of that. If the
     *     adapter applies a grant by answering a request, the run must ask for the command {@code make test}.
     * @param scratch an empty directory
     * @throws AssertionError naming every rule that the adapter breaks
     */
    public static void check(AgentAdapter adapter, byte[] finishedRun, Path scratch) throws IOException {
        AdapterContract contract = new AdapterContract(adapter, finishedRun, scratch);
        Files.createDirectories(contract.run().home());
        Files.createDirectories(contract.run().directory());
        contract.checkPrompt();
        contract.checkGrants();
        contract.checkParser();
        try (Stream<Path> files = Files.walk(scratch)) {
            contract.require(
                    files.noneMatch(Files::isRegularFile), "it must write no file, least of all the owner's settings");
        }
        if (!contract.broken.isEmpty()) {
            throw new AssertionError("The " + adapter.describe().type() + " adapter breaks its contract:\n- "
                    + String.join("\n- ", new LinkedHashSet<>(contract.broken)));
        }
    }

    private void checkPrompt() {
        Launch launch = adapter.launch(run());
        RecordingChannel channel = new RecordingChannel();
        launch.newParser(channel).stdout(finishedRun, 0, finishedRun.length);
        require(
                !(launch.arguments() + " " + launch.variables()).contains("the-sample-task"),
                "the prompt must not be in an argument or a variable, where any process can read it");
        require((launch.input().orElse("") + channel.sent).contains("the-sample-task"), "the prompt must reach stdin");
    }

    private void checkGrants() {
        List<Object> plain = effect(adapter.launch(run()));
        for (GrantOption option : adapter.offer(run(), REFUSALS)) {
            Grant grant = option.needsDirectory() ? Grant.directory(scratch) : option.grant();
            require(adapter.describe().grantKinds().contains(grant.kind()), "it must declare the kind of " + grant);
            require(!option.exposes().isBlank(), "it must say what " + grant + " exposes");
            SampleRun granted = run().toBuilder().grants(List.of(grant)).build();
            require(
                    !effect(adapter.launch(granted)).equals(plain),
                    "the grant " + grant
                            + " must reach the launch's arguments or variables, or answer a request in the sample");
            require(effect(adapter.launch(run())).equals(plain), "the grant " + grant + " must not outlast its run");
        }
    }

    private void checkParser() {
        AgentResult whole = parse(finishedRun, finishedRun.length);
        require(whole.failure().isEmpty(), "the sample must read as a finished run, and reads as " + whole);
        require(parse(finishedRun, 1).equals(whole), "the result must not depend on how the output is chunked");
        require(
                parse(new String(finishedRun, ISO_8859_1).replace("\n", "\r\n").getBytes(ISO_8859_1), 7)
                        .equals(whole),
                "the result must not depend on line endings");
        int lastLine = new String(finishedRun, ISO_8859_1).stripTrailing().lastIndexOf('\n') + 1;
        Random random = new Random(1);
        for (int i = 0; i < SAMPLES; i++) {
            require(
                    parse(Arrays.copyOf(finishedRun, i == 0 ? lastLine : random.nextInt(lastLine + 1)), 512)
                            .failure()
                            .isPresent(),
                    "a run that is cut short must not read as finished");
            byte[] junk = new byte[random.nextInt(2000)];
            random.nextBytes(junk);
            require(parse(junk, 512).failure().isPresent(), "random bytes must not read as a finished run");
            byte[] damaged = finishedRun.clone();
            damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
            parse(damaged, 512);
        }
    }

    private AgentResult parse(byte[] output, int chunk) {
        OutputParser parser = adapter.launch(run()).newParser(new RecordingChannel());
        try {
            for (int at = 0; at < output.length; at += chunk) {
                parser.stdout(output, at, Math.min(chunk, output.length - at));
            }
            parser.end();
            return parser.result();
        } catch (RuntimeException e) {
            require(
                    false,
                    "no output may make the parser throw, and some threw "
                            + e.getClass().getName());
            return AgentResult.builder().build();
        }
    }

    private SampleRun run() {
        return SampleRun.builder(adapter, scratch)
                .prompt("# Task\n\nthe-sample-task\n")
                .environment(Map.of())
                .startedAt(Instant.EPOCH)
                .offline()
                .build();
    }

    private List<Object> effect(Launch launch) {
        RecordingChannel channel = new RecordingChannel();
        launch.newParser(channel).stdout(finishedRun, 0, finishedRun.length);
        return List.of(launch.arguments(), launch.variables(), channel.held.size());
    }

    private void require(boolean kept, String rule) {
        if (!kept) {
            broken.add(rule);
        }
    }
}
