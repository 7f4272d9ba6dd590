package dev.agentbridge.examples;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.Decision;
import dev.agentbridge.model.Grant;
import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.PagerProject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@NeedsSh
class QuickStartTest {
    @Test
    void isTheFirstJavaBlockOfTheReadme() throws IOException {
        String source = Files.readString(Path.of("src/main/java/dev/agentbridge/examples/QuickStart.java"));
        String readme = Files.readString(Path.of("../README.md"));

        assertThat(between(readme, "```java", "```"))
                .isNotBlank()
                .isEqualTo(between(source, "// README start", "// README end"));
    }

    @Test
    void delegatesApprovesAndApplies(@TempDir Path directory) throws Exception {
        PagerProject machine = new PagerProject(directory);
        Files.writeString(
                machine.state.resolve("config.json"), "{\"agents\": {\"opencode\": {\"type\": \"scripted\"}}}");

        String printed = machine.run(PagerProject.java(QuickStart.class));

        assertThat(printed).contains("Applied", "src/Pager.java");
        assertThat(machine.pager()).isEqualTo(PagerAgent.FIXED);
        try (AgentBridge bridge = machine.bridge().open()) {
            assertThat(bridge.approvals().decisions())
                    .extracting(Decision::action, Decision::grants)
                    .containsExactly(
                            tuple(Decision.Action.APPROVE, List.of(Grant.command("./mvnw -q test"))),
                            tuple(Decision.Action.APPLY, List.of()));
        }
    }

    /** The lines between two markers, without their common indentation. */
    private static String between(String text, String start, String end) {
        return text.lines()
                .dropWhile(line -> !line.strip().equals(start))
                .skip(1)
                .takeWhile(line -> !line.strip().equals(end))
                .collect(joining("\n"))
                .stripIndent();
    }
}
