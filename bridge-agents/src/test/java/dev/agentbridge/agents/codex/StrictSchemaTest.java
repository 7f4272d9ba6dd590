package dev.agentbridge.agents.codex;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.spi.Launch;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StrictSchemaTest {
    @TempDir
    Path directory;

    @Test
    void aSchemaIsClosedAtEveryDepthAndGivenAsAFile() {
        SampleRun run = run(
                "{'$schema':'x','type':'object','required':['a'],'properties':{'a':{'type':'array','items':{'type':'object','required':['b'],'properties':{'b':{'type':'string'}}}}}}");

        Launch launch = new CodexAdapter().launch(run);

        assertThat(new CodexAdapter().passesSchema(run)).isTrue();
        assertThat(launch.arguments()).containsSequence("--output-schema", Launch.FILE);
        assertThat(launch.file().orElseThrow())
                .doesNotContain("$schema")
                .endsWith("{'type':'string'}},'additionalProperties':false}}},'additionalProperties':false}"
                        .replace('\'', '"'));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'type':'array','items':{'type':'string'}}",
                "{'type':'object'}",
                "{'type':'object','properties':{'optional':{'type':'string'}}}",
                "{'type':'object','required':['a'],'properties':{'a':{}}}",
                "{'type':'object','required':['a'],'properties':{'a':{'type':'string','not':{'const':''}}}}",
                "{'type':'object','required':['a'],'properties':{'a':{'type':'string'}},'additionalProperties':true}"
            })
    void oneThatStrictOutputWouldRejectIsLeftToThePrompt(String schema) {
        assertThat(new CodexAdapter().passesSchema(run(schema))).isFalse();
        assertThat(new CodexAdapter().launch(run(schema)).arguments()).doesNotContain("--output-schema");
    }

    private SampleRun run(String schema) {
        return SampleRun.builder(new CodexAdapter(), directory)
                .schema(schema.replace('\'', '"'))
                .offline()
                .build();
    }
}
