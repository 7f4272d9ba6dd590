package dev.agentbridge.internal.answer;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AnswerSchemaTest {
    private static final String COUNT =
            "{\"type\":\"object\",\"properties\":{\"n\":{\"type\":\"integer\"}},\"required\":[\"n\"]}";

    @ParameterizedTest
    @ValueSource(
            strings = {
                " {\"n\": 1}\n",
                "Like ```this```:\n```sh\nmake\n```\n```json\r\n{\"n\": 1}\r\n```\nThat is {all}.",
                "The count is {\"n\": 1}."
            })
    void theJsonIsFoundAsModelsWriteIt(String response) {
        assertThat(AnswerSchema.judge(COUNT, response).answer()).contains("{\"n\":1}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "one",
                "{\"n\": 1",
                "{\"n\": 1.5}",
                "{\"n\": \"1\"}",
                "{\"n\": \"x\", \"n\": 1}",
                "{\"n\": 1} {\"n\": 2}",
                "[{\"n\": 1}]",
                "null"
            })
    void anythingElseHasAReason(String response) {
        AnswerSchema.Judgement judgement = AnswerSchema.judge(COUNT, response);

        assertThat(judgement.answer()).isEmpty();
        assertThat(judgement.reasons())
                .isNotEmpty()
                .noneMatch(reason -> reason.contains("REDACTED") || reason.contains("`"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "http://json-schema.org/draft-04/schema#",
                "http://json-schema.org/draft-06/schema#",
                "http://json-schema.org/draft-07/schema#",
                "https://json-schema.org/draft/2019-09/schema",
                "https://json-schema.org/draft/2020-12/schema"
            })
    void everyDraftWorksWithItsOwnReferences(String draft) {
        String schema = "{\"$schema\":\"" + draft
                + "\",\"definitions\":{\"day\":{\"type\":\"string\",\"format\":\"date-time\"}},\"items\":{\"$ref\":\"#/definitions/day\"}}";

        assertThat(AnswerSchema.problems(schema)).isEmpty();
        assertThat(AnswerSchema.judge(schema, "[\"2020-01-01T00:00:00Z\"]").answer())
                .isPresent();
        assertThat(AnswerSchema.judge(schema, "[1]").reasons()).containsExactly("$[0]: integer found, string expected");
    }

    @Test
    void nothingIsFetchedOrRead(@TempDir Path directory) throws IOException {
        AtomicInteger requests = new AtomicInteger();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            requests.incrementAndGet();
            exchange.close();
        });
        server.start();
        try {
            String served = "http://127.0.0.1:" + server.getAddress().getPort() + "/schema.json";
            String file = Files.writeString(directory.resolve("schema.json"), "{}")
                    .toUri()
                    .toString();
            for (String address : List.of(served, file, "classpath:draft-07/schema", "other.json")) {
                for (String form : List.of(
                        "{\"$ref\":\"ADDRESS\"}",
                        "{\"$schema\":\"ADDRESS\"}",
                        "{\"properties\":{\"a\":{\"$ref\":\"ADDRESS\"}}}")) {
                    assertThat(AnswerSchema.problems(form.replace("ADDRESS", address)))
                            .as("%s in %s", address, form)
                            .singleElement()
                            .asString()
                            .contains("nothing is fetched");
                }
            }
        } finally {
            server.stop(0);
        }
        assertThat(requests).hasValue(0);
    }

    @Test
    void aBadSchemaIsToldApartByItsCause() {
        assertThat(AnswerSchema.problems("{\n\"type\": object}"))
                .singleElement()
                .asString()
                .contains("not JSON", "line 2");
        assertThat(AnswerSchema.problems("")).singleElement().asString().contains("must be a JSON object");
        assertThat(AnswerSchema.problems("{\"required\": \"n\"}"))
                .singleElement()
                .asString()
                .contains("$.required");
        assertThat(AnswerSchema.problems("{\"pattern\": \"(\"}")).isNotEmpty();
        assertThat(AnswerSchema.problems("{\"$ref\": \"#/$defs/none\"}"))
                .singleElement()
                .asString()
                .contains("/$defs/none");
        assertThat(AnswerSchema.problems("{\"title\": \"" + "x".repeat(24_000) + "\"}"))
                .singleElement()
                .asString()
                .contains("past the limit of 24000");
    }

    @Test
    void anEndlessSchemaOrPatternEndsInAReason() {
        assertThat(AnswerSchema.judge("{\"$ref\":\"#\"}", "1").reasons())
                .singleElement()
                .asString()
                .contains("could not be applied");
        assertThat(AnswerSchema.judge("{\"pattern\":\"^(.*a){40}$\"}", "\"" + "a".repeat(60) + "!\"")
                        .reasons())
                .singleElement()
                .asString()
                .contains("patterns took more than");
    }
}
