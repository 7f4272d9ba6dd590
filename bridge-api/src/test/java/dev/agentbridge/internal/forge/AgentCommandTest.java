package dev.agentbridge.internal.forge;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AgentCommandTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            /agent approve 4f2a host:repo.example.org     | APPROVE | 4f2a, host:repo.example.org
            ~  /Agent  APPROVE 4f2a 'command:mvn -q test'~ | APPROVE | 4f2a, command:mvn -q test
            /agent approve 4f2a command:"a b" `host:x`    | APPROVE | 4f2a, command:a b, host:x
            /agent accept 4f2a check secret               | ACCEPT  | 4f2a, check, secret
            /agent dismiss                                | DISMISS | ~~
            /agent accept empty input in the parser       | WORK    | ~~
            /agent                                        | WORK    | ~~
            """)
    void aCommentIsReadAsPeopleTypeIt(String comment, AgentCommand.Verb verb, String words) {
        AgentCommand command = AgentCommand.in(comment + "\r\n").orElseThrow();

        assertThat(command.verb()).isEqualTo(verb);
        assertThat(String.join(", ", command.words())).isEqualTo(words);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "/agents are fine",
                "> /agent approve 4f2a host:x",
                "Please:\n/agent go",
                "```\n/agent go\n```"
            })
    void onlyTheStartOfACommentCounts(String comment) {
        assertThat(AgentCommand.in(comment)).isEmpty();
    }
}
