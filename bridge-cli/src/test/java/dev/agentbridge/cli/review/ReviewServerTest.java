package dev.agentbridge.cli.review;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.TaskHandle;
import dev.agentbridge.cli.PagerAgent;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.testing.NeedsSh;
import dev.agentbridge.testing.Polling;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@NeedsSh
class ReviewServerTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String GRANT = "{\"grants\": [\"command:" + SampleTasks.TESTS + "\"]}";

    private final Map<String, String> headers = new HashMap<>();
    private SampleTasks samples;
    private ReviewServer server;

    @BeforeEach
    void start(@TempDir Path directory) throws Exception {
        samples = new SampleTasks(directory);
        server = ReviewServer.start(samples.bridge);
        URI address = server.address();
        headers.put("Host", address.getAuthority());
        headers.put("Origin", "http://" + address.getAuthority());
        headers.put("Authorization", address.getFragment().replace("token=", "Bearer "));
    }

    @AfterEach
    void stop() {
        server.close();
        samples.close();
    }

    @Test
    void eachStartHasALongTokenOfItsOwn() throws IOException {
        try (ReviewServer other = ReviewServer.start(samples.bridge)) {
            assertThat(other.address().getFragment())
                    .matches("token=\\p{XDigit}{64}")
                    .isNotEqualTo(server.address().getFragment());
        }
    }

    @ParameterizedTest
    @CsvSource({
        "Authorization, , 401",
        "Authorization, Bearer guess, 401",
        "Host, , 403",
        "Host, rebound.example:PORT, 403",
        "Host, 127.0.0.1:1, 403",
        "Origin, http://other.example, 403",
        "Origin, http://127.0.0.1:1, 403",
        "Origin, null, 403"
    })
    void aWrongOrMissingHeaderCanNeitherReadNorDecide(String header, String value, int status) throws Exception {
        Task task = samples.refused();
        headers.compute(
                header,
                (name, right) -> value == null
                        ? null
                        : value.replace(
                                "PORT", Integer.toString(server.address().getPort())));

        assertThat(List.of(
                        send("GET", "/api/tasks", ""),
                        send("GET", "/api/tasks/" + task.id() + "/diff", ""),
                        post(task.id(), "approve", GRANT)))
                .allSatisfy(response -> {
                    assertThat(response.status()).isEqualTo(status);
                    assertThat(response.body()).doesNotContainIgnoringCase("pager");
                });
        assertThat(samples.bridge.approvals().decisions()).isEmpty();
    }

    @Test
    void aWideOptionIsNotTickedEvenIfTheAdapterSuggestsIt() throws Exception {
        samples.refused();

        assertThat(JSON.readTree(send("GET", "/api/tasks", "").body()).findValue("options"))
                .extracting(option -> option.path("grant").asText() + " " + option.path("picked"))
                .containsExactly("command:" + SampleTasks.TESTS + " true", "auto false");
    }

    @Test
    void withoutAnOriginTheTokenCanReadButNotDecide() throws Exception {
        Task task = samples.refused();
        headers.remove("Origin");

        assertThat(send("GET", "/api/tasks", "").body()).contains(task.id());
        assertThat(post(task.id(), "dismiss", "{}").status()).isEqualTo(403);
        assertThat(send("GET", "/api/tasks/" + task.id() + "/dismiss", "").status())
                .isEqualTo(404);
        assertThat(samples.bridge.approvals().decisions()).isEmpty();
    }

    @Test
    void aBodyIsReadUpToItsBound() throws Exception {
        Task task = samples.refused();
        String largest = "{}" + " ".repeat(Guard.LARGEST_BODY - 2);

        assertThat(post(task.id(), "dismiss", largest + " ").status()).isEqualTo(413);
        assertThat(post(task.id(), "dismiss", largest).status()).isEqualTo(200);
    }

    @Test
    void thePageItselfHoldsNoTokenAndAllowsOnlyItsOwnFiles() throws IOException {
        String token = headers.remove("Authorization").replace("Bearer ", "");

        assertThat(List.of("/", "/page.js", "/page.css", "/libraries.js")).allSatisfy(path -> {
            Response response = send("GET", path, "");
            assertThat(response.status()).isEqualTo(200);
            assertThat(response.head())
                    .contains("default-src 'none'", "frame-ancestors 'none'", "nosniff")
                    .doesNotContain("unsafe");
            assertThat(response.body()).doesNotContain(token);
        });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            approve | {"grants":                  | 400
            approve | ''                          | 400
            approve | {"grants": []}              | 400
            approve | {"grants": ["command:env"]} | 409
            allow   | {}                          | 400
            promote | {}                          | 404
            """)
    void aBadDecisionLeavesTheTaskPending(String action, String body, int status) throws Exception {
        Task task = samples.refused();

        assertThat(post(task.id(), action, body).status()).isEqualTo(status);
        assertThat(samples.bridge.tasks().list()).singleElement().returns(true, Task::needsDecision);
    }

    @Test
    void approvesOnceAndAppliesTheRerun() throws Exception {
        Task task = samples.refused();

        assertThat(post(task.id(), "approve", GRANT).status()).isEqualTo(200);
        assertThat(post(task.id(), "approve", GRANT).body()).contains("approved already");
        assertThat(post(samples.rerunOf(task).id(), "apply", seen(samples.rerunOf(task), ""))
                        .status())
                .isEqualTo(200);
        assertThat(samples.machine.pager()).isEqualTo(PagerAgent.FIXED);
    }

    @Test
    void laterEditsAreShownAndAnAppliedTaskIsNotCalledDiscarded() throws Exception {
        Task task = samples.completed();
        Files.createFile(task.worktree().orElseThrow().resolve("mine.txt"));

        assertThat(send("GET", "/api/tasks/" + task.id() + "/edits", "").body()).isEqualTo("[\"mine.txt\"]");
        assertThat(post(task.id(), "apply", seen(task, "")).body()).contains("Applied", "mine.txt");
        assertThat(post(task.id(), "discard", seen(task, "")).body()).contains("Nothing was discarded");
    }

    @ParameterizedTest
    @CsvSource({"apply", "discard", "accept"})
    void changesThatWereAmendedAfterTheyWereShownAreNotDecided(String action) throws Exception {
        Task task = samples.completed();
        Files.writeString(task.worktree().orElseThrow().resolve("src/Pager.java"), "\0binary");
        samples.bridge.changes().amend(task.id());

        assertThat(post(task.id(), action, seen(task, "")).body()).contains("no longer the ones that you saw");
        assertThat(samples.bridge.tasks().get(task.id()).hasUnappliedWork()).isTrue();
    }

    @Test
    void anEditThatTheQuestionDidNotNameIsNotDiscarded() throws Exception {
        Task task = samples.completed();
        Path mine = Files.createFile(task.worktree().orElseThrow().resolve("mine.txt"));

        assertThat(post(task.id(), "discard", seen(task, "")).status()).isEqualTo(409);
        assertThat(mine).exists();
        assertThat(post(task.id(), "discard", seen(task, ", \"edits\": [\"mine.txt\"]"))
                        .status())
                .isEqualTo(200);
    }

    /** The choices of a decision about a task's changes as they are here. */
    private static String seen(Task task, String more) {
        return "{\"target\": \"checkout\", \"changesId\": \"" + task.changesId().orElseThrow() + "\"" + more + "}";
    }

    @Test
    void aFollowUpThatWasCanceledReplacesNothing() throws Exception {
        Task task = samples.completed();
        TaskHandle followUp = samples.bridge
                .tasks()
                .submit(TaskRequest.builder("Take your time").from(task.id()).build());
        assertThat(JSON.readTree(send("GET", "/api/tasks", "").body())
                        .at("/1/replacedBy")
                        .asText())
                .isEqualTo(followUp.id());

        post(followUp.id(), "cancel", "{}");

        assertThat(JSON.readTree(send("GET", "/api/tasks", "").body())
                        .at("/1/section")
                        .asText())
                .isEqualTo("changes");
    }

    @Test
    void anOldTaskStaysWhenItIsDecidedAndALinkFindsAnyOther() throws Exception {
        Task discarded = samples.bridge.changes().discard(samples.completed().id());
        Task old = samples.completed();
        Task model = samples.bridge.approvals().dismiss(samples.suspected().id());
        String record = Files.readString(samples.machine.state.resolve("tasks/" + model.id() + ".json"));
        for (int i = 0; i < 60; i++) {
            String id = "%012x".formatted(i);
            Files.writeString(samples.machine.state.resolve("tasks/" + id + ".json"), record.replace(model.id(), id));
        }
        assertThat(listed("")).contains(old.id()).doesNotContain(discarded.id());

        post(old.id(), "apply", seen(old, ""));

        assertThat(listed("")).contains(old.id());
        assertThat(listed("?linked=" + discarded.id())).contains(discarded.id());
    }

    private List<String> listed(String query) throws IOException {
        return JSON.readTree(send("GET", "/api/tasks" + query, "").body()).findValuesAsText("id");
    }

    @Test
    void aRefusedApplySaysWhatIsInTheWay() throws Exception {
        Task task = samples.completed();
        Files.writeString(samples.machine.project.resolve("src/Pager.java"), "mine\n");

        Response response = post(task.id(), "apply", seen(task, ""));

        assertThat(response.status()).isEqualTo(422);
        assertThat(response.body()).contains("Nothing was applied.", "src/Pager.java");
    }

    @Test
    void anAnswerReachesOnlyTheRequestThatItNames() throws Exception {
        TaskHandle task = samples.waiting();
        String first = JSON.writeValueAsString(
                Map.of("requestId", samples.heldOn(task, "git tag v2.1").id()));
        assertThat(post(task.id(), "allow", first).status()).isEqualTo(200);
        HeldRequest second = samples.heldOn(task, "git push --tags");

        assertThat(post(task.id(), "allow", first).status()).isEqualTo(409);
        assertThat(samples.heldOn(task, "git push --tags").id()).isEqualTo(second.id());
    }

    @Test
    void anImportedVerifyCommandRunsOnlyOnceItIsAgreedTo() throws Exception {
        Task task = samples.imported();
        post(task.id(), "approve", GRANT);
        Task rerun = samples.rerunOf(task);

        assertThat(rerun.verification()).isEmpty();
        assertThat(post(rerun.id(), "apply", seen(rerun, "")).status()).isEqualTo(422);
        assertThat(post(rerun.id(), "apply", seen(rerun, ", \"agreeToVerify\": true"))
                        .status())
                .isEqualTo(200);
    }

    private Response post(String id, String action, String body) throws IOException {
        return send("POST", "/api/tasks/" + id + "/" + action, body);
    }

    /** On a bare socket, since the JDK's client lets nobody set the host. */
    private Response send(String method, String path, String body) throws IOException {
        try (Socket socket = new Socket(
                InetAddress.getByName(server.address().getHost()),
                server.address().getPort())) {
            socket.setSoTimeout((int) Polling.PATIENCE.toMillis());
            StringBuilder request = new StringBuilder(method + " " + path + " HTTP/1.1\r\nConnection: close\r\n");
            headers.forEach((name, value) -> request.append(name + ": " + value + "\r\n"));
            socket.getOutputStream()
                    .write((request + "Content-Length: " + body.length() + "\r\n\r\n" + body).getBytes(UTF_8));
            String[] parts = new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
            return new Response(Integer.parseInt(parts[0].split(" ", 3)[1]), parts[0], parts[1]);
        }
    }

    private record Response(int status, String head, String body) {}
}
