package dev.agentbridge.agents;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.acp.AcpAdapter;
import dev.agentbridge.agents.copilot.CopilotAdapter;
import dev.agentbridge.agents.gemini.GeminiAdapter;
import dev.agentbridge.agents.internal.RecordingChannel;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.OutputParser;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Damages recorded runs a little. Most lines stay valid, so the damage reaches code that random bytes never do. */
class MutatedTranscriptTest {
    private static final List<Transcript> ONE_WAY = Transcript.with("stdout.jsonl");
    private static final List<Transcript> TWO_WAY = Transcript.with("exchange.jsonl");
    private static final List<JsonNode> VALUES = Stream.of(
                    "null", "true", "0", "-1", "1.5", "9223372036854775807", "\"\"", "\"text\"", "[]", "[null]", "{}")
            .map(Transcript::json)
            .toList();

    @Provide
    Arbitrary<Transcript> oneWayRuns() {
        return Arbitraries.of(ONE_WAY);
    }

    @Provide
    Arbitrary<Transcript> twoWayRuns() {
        return Arbitraries.of(TWO_WAY);
    }

    @Provide
    Arbitrary<Transcript> acpRuns() {
        return twoWayRuns().filter(run -> run.agent().equals("opencode"));
    }

    @Provide
    Arbitrary<AgentAdapter> acpAdapters() {
        return Arbitraries.of(new AcpAdapter(), new GeminiAdapter(), new CopilotAdapter());
    }

    @Property(seed = "1", tries = 1500)
    void parsersNeverThrowAndStayBounded(@ForAll("oneWayRuns") Transcript run, @ForAll Random random) {
        RecordingChannel channel = new RecordingChannel();
        assertSurvivesDamage(run, run.parser(channel), channel, random);
    }

    @Property(seed = "2", tries = 1000)
    void dialoguesNeverThrowAndStayBounded(@ForAll("twoWayRuns") Transcript run, @ForAll Random random) {
        RecordingChannel channel = new RecordingChannel();
        assertSurvivesDamage(run, run.parser(channel), channel, random);
    }

    @Property(seed = "3", tries = 500)
    void otherAcpDialoguesNeverThrowAndStayBounded(
            @ForAll("acpAdapters") AgentAdapter adapter, @ForAll("acpRuns") Transcript run, @ForAll Random random) {
        RecordingChannel channel = new RecordingChannel();
        assertSurvivesDamage(run, Transcript.dialogue(adapter, channel), channel, random);
    }

    private static void assertSurvivesDamage(
            Transcript run, OutputParser parser, RecordingChannel channel, Random random) {
        List<String> stdout = mutated(run.stdout().lines().map(line -> withDamagedValues(line, random)), random);
        List<String> stderr = mutated(run.stderr().lines(), random);
        int answered = 0;
        for (String line : stdout) {
            byte[] bytes = (line + "\n").getBytes(UTF_8);
            parser.stdout(bytes, 0, bytes.length);
            if (answered < channel.held.size() && random.nextBoolean()) {
                channel.held.get(answered++).answer().accept(random.nextBoolean());
            }
        }
        byte[] errors = String.join("\n", stderr).getBytes(UTF_8);
        parser.stderr(errors, 0, errors.length);
        parser.end();

        // A few things for each line at most, besides what a dialogue sends unprompted.
        int lines = stdout.size() + stderr.size();
        assertThat(channel.held).hasSizeLessThanOrEqualTo(lines);
        assertThat(channel.sent).hasSizeLessThanOrEqualTo(2 * lines + 4);
        assertThat(channel.events).hasSizeLessThanOrEqualTo(4 * lines + 4);
        assertThat(parser.result().refusals()).hasSizeLessThanOrEqualTo(4 * lines);
        int characters = String.join("\n", stdout).length() + errors.length;
        assertThat(List.of(parser.result(), channel.events, channel.sent).toString())
                .hasSizeLessThan(4 * characters + 4096);
    }

    /** Drops, swaps, duplicates or truncates up to three lines. */
    private static List<String> mutated(Stream<String> original, Random random) {
        List<String> lines = new ArrayList<>(original.toList());
        for (int left = random.nextInt(4); left > 0 && !lines.isEmpty(); left--) {
            int at = random.nextInt(lines.size());
            String line = lines.get(at);
            switch (random.nextInt(4)) {
                case 0 -> lines.remove(at);
                case 1 -> Collections.swap(lines, at, random.nextInt(lines.size()));
                case 2 -> lines.add(random.nextInt(lines.size() + 1), line);
                default -> lines.set(at, line.substring(0, random.nextInt(line.length() + 1)));
            }
        }
        return lines;
    }

    /** Leaves three lines in four whole, so that a dialogue often gets past its opening. */
    private static String withDamagedValues(String line, Random random) {
        if (random.nextInt(4) > 0) {
            return line;
        }
        JsonNode message = Transcript.json(line);
        damage(message, random);
        return message.toString();
    }

    /** Removes some fields, and gives some fields and array elements a value of any type. */
    private static void damage(JsonNode node, Random random) {
        node.forEach(child -> damage(child, random));
        if (node instanceof ObjectNode object) {
            for (String field : object.propertyStream().map(Map.Entry::getKey).toList()) {
                switch (random.nextInt(16)) {
                    case 0 -> object.remove(field);
                    case 1 -> object.set(field, anyValue(random));
                    default -> {}
                }
            }
        } else if (node instanceof ArrayNode array && !array.isEmpty() && random.nextInt(4) == 0) {
            array.set(random.nextInt(array.size()), anyValue(random));
        }
    }

    private static JsonNode anyValue(Random random) {
        return VALUES.get(random.nextInt(VALUES.size()));
    }
}
