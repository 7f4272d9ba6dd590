package dev.agentbridge.internal.forge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.Reply;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ForgeTextTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "@team",
                "#12",
                "!12",
                "GH-12",
                "/issues/12",
                "/pull/12",
                "/lgtm",
                "[skip ci]",
                "[ci skip]",
                "skip-checks",
                "<!--",
                "WIP:"
            })
    void whatAForgeOrABotWouldActOnIsBrokenAndStillReadsTheSame(String trigger) {
        String inert = ForgeText.inert("First line\n" + trigger);

        assertThat(inert).doesNotContain(trigger);
        assertThat(inert.replace("\u200B", "")).isEqualTo("First line\n" + trigger);
    }

    @Test
    void aReplyStaysInsideItsBlock() {
        assertThat(ForgeText.reply(new Reply(1, "event", "```\n# A heading")))
                .startsWith(ForgeText.marker("event"))
                .endsWith("````text\n```\n# A heading\n````");
    }
}
