package dev.agentbridge.cli.worktrees;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.AgentBridge;
import dev.agentbridge.ApprovalHandler;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which hosts a sandboxed task reaches, and how the owner is asked about the others. */
class SandboxNetworkIT extends SandboxFixture {
    private static final String REPO = "repo.example.org";

    @Test
    void aHostIsRefusedApprovedAndThenReachedForOneRun() throws Exception {
        String script = fetch(REPO) + " || echo refused";
        Owner.Printed task = owner.delegate(3, script);
        assertThat(refusals(task)).containsExactly("needs_approval host " + REPO);
        assertThat(options(task)).containsExactly("host:" + REPO);
        assertThat(around.proxied).isEmpty();

        Owner.Printed rerun = owner.expect(0, "approve", task.id(), "--grant", "host:" + REPO, "--continue", "--yes");
        assertThat(rerun.text("/response")).isEqualTo("hello from " + REPO);
        assertThat(rerun.text("/sandbox")).isEqualTo("true");
        owner.delegate(3, script, "--from", rerun.id());
    }

    @Test
    void onlyTheAgentReachesItsModelAndTelemetryAsksNothing() throws Exception {
        configure(Map.of("hosts", List.of("*.Listed.example.org"), "ports", List.of(around.port())));
        Owner.Printed task = owner.delegate(
                3,
                Stream.of("model.example.org", "a.listed.example.org", "eu.metrics.example.org")
                                .map(host -> fetch(host) + " || echo refused")
                                .collect(joining("\n"))
                        + "\n" + fetch("localhost:" + around.port()) + " >/dev/null",
                "--verify",
                fetch("model.example.org"));

        assertThat(task.text("/response").lines())
                .containsExactly("hello from model.example.org", "hello from a.listed.example.org", "refused");
        assertThat(refusals(task)).containsExactly("needs_approval host model.example.org");
    }

    @Test
    void aLocalAddressIsReachedOnlyIfTheOwnerListedIt() throws Exception {
        machine.environment.keySet().removeIf(name -> name.endsWith("_PROXY"));
        String inward = fetch("inward.example.org:" + around.port()) + " || echo refused";
        Owner.Printed task = owner.delegate(
                3,
                inward + "; " + fetch("127.0.0.1:" + around.port()) + " || true; " + fetch("127.0.0.1:" + around.port())
                        + " --noproxy '' || true");
        assertThat(options(task)).containsExactly("host:inward.example.org");

        Owner.Printed rerun = owner.expect(3, "approve", task.id(), "--grant", "host:inward.example.org", "--yes");
        assertThat(refusals(rerun))
                .containsExactly("denied_by_rule host inward.example.org", "denied_by_rule host 127.0.0.1");
        assertThat(around.proxied).isEmpty();

        configure(Map.of("hosts", List.of("inward.example.org")));
        assertThat(owner.delegate(inward).text("/response")).startsWith("hello");
    }

    @Test
    void aHeldConnectionIsAnsweredOnceForTheWholeRun() throws Exception {
        List<String> asked = new CopyOnWriteArrayList<>();
        configure(Map.of(), fetch("setup.example.org"));
        String both = fetch(REPO) + " && ! " + fetch("other.example.org");
        try (AgentBridge bridge = machine.bridge()
                .adapter(new ScriptAdapter())
                .approvalHandler((task, request) -> {
                    asked.add(request.call().target());
                    return request.call().target().startsWith("other")
                            ? ApprovalHandler.Answer.DECLINE
                            : ApprovalHandler.Answer.ALLOW;
                })
                .open()) {
            Task task = bridge.tasks()
                    .run(TaskRequest.builder("for i in 1 2 3; do (" + both + ") >&2 & done; wait; " + both + " >&2")
                            .workspace(machine.project)
                            .verify(both + " && " + fetch("verify.example.org"))
                            .waitForApproval(Duration.ofMinutes(5))
                            .build());

            assertThat(task.verification().orElseThrow().passed()).isTrue();
            assertThat(asked).containsExactly("setup.example.org", REPO, "other.example.org", "verify.example.org");
            assertThat(task.refusals()).singleElement().hasToString("host other.example.org (declined)");
            assertThat(task.needsDecision()).isFalse();
        }
    }

    @Test
    void aVerifyThatWasRefusedAHostRunsAgainWithoutTheAgent() throws Exception {
        Owner.Printed task = owner.delegate(3, "date +%N | tee once.txt", "--verify", fetch(REPO));

        Owner.Printed rerun = grantRepo(task);
        assertThat(rerun.json().path("attempts")).isEmpty();
        assertThat(rerun.text("/response")).isEqualTo(task.text("/response"));

        owner.commit("echo moved > other.txt");
        owner.apply(rerun);
        assertThat(around.proxied).as("the re-run's verify, and the apply's").hasSize(2);
        assertThat(machine.project.resolve("once.txt")).hasContent(task.text("/response"));
    }

    @Test
    void aSetupThatWasRefusedAHostCostsNoAgent() throws Exception {
        configure(Map.of(), fetch(REPO));
        Owner.Printed task = owner.delegate(3, "echo done");
        assertThat(task.json().path("attempts")).isEmpty();

        assertThat(grantRepo(task).text("/response")).isEqualTo("done");
    }

    @Test
    void aHostThatAnApplysVerifyIsRefusedReachesTheQueue() throws Exception {
        Owner.Printed task = owner.delegate("touch made.txt", "--verify", "test ! -e other.txt || " + fetch(REPO));
        owner.commit("echo moved > other.txt");

        assertThat(owner.refusalOf(task)).containsExactly("verify_failed");
        owner.apply(grantRepo(task));
        assertThat(machine.project.resolve("made.txt")).exists();
    }

    @Test
    void mavenGitAndNpmUseTheProxyAndTheOwnersMirrorsWithoutTheirPasswords() throws Exception {
        around.mavenSettings(
                "<servers><server><id>own</id><password>hunter2</password></server></servers><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>http://"
                        + REPO + "/maven</url></mirror></mirrors>");
        String coordinates = "<groupId>org.example</groupId><artifactId>parent</artifactId><version>1</version>";
        around.served.put(
                "http://" + REPO + "/maven/org/example/parent/1/parent-1.pom",
                "<project><modelVersion>4.0.0</modelVersion>" + coordinates + "<packaging>pom</packaging></project>");
        machine.commit(
                "pom.xml",
                "<project><modelVersion>4.0.0</modelVersion><parent>" + coordinates
                        + "</parent><artifactId>app</artifactId></project>");
        Files.writeString(
                machine.home.resolve(".npmrc"),
                "\uFEFFregistry=http://" + REPO + "/npm/\r\n//" + REPO + "/npm/:_authToken=hunter2\r\n");
        machine.environment.merge("PATH", System.getenv("PATH"), (path, more) -> path + ":" + more);
        configure(Map.of("hosts", List.of(REPO)));

        Owner.Printed task = owner.delegate("mvn -B -q validate >&2; git ls-remote http://" + REPO
                + "/app.git || npm view left || ! grep -r hunter2 ~/.m2 ~/.npmrc");

        assertThat(task.text("/status")).isEqualTo("completed");
        assertThat(String.join(" ", around.proxied))
                .contains("/parent-1.pom", "/app.git/info/refs", "/npm/left")
                .as("npm's look for its own update")
                .doesNotContain("/npm/npm");
    }

    @Test
    void aTunnelGoesOnThroughTheOwnersProxyWithItsPassword() throws Exception {
        try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            FutureTask<List<String>> heard = new FutureTask<>(() -> {
                try (Socket client = proxy.accept()) {
                    BufferedReader in = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
                    List<String> lines = new ArrayList<>();
                    for (String reply :
                            List.of("HTTP/1.1 200 Connected\r\n\r\n", "HTTP/1.0 200 OK\r\n\r\ntunnelled\n")) {
                        in.lines().takeWhile(line -> !line.isEmpty()).forEach(lines::add);
                        client.getOutputStream().write(reply.getBytes(UTF_8));
                    }
                    return lines;
                }
            });
            new Thread(heard).start();
            machine.environment.put("HTTPS_PROXY", "http://me:pass@127.0.0.1:" + proxy.getLocalPort());
            configure(Map.of("hosts", List.of(REPO)));

            Owner.Printed task = owner.delegate(fetch(REPO) + " --proxytunnel; env | grep me:pass || true");

            assertThat(task.text("/response")).isEqualTo("tunnelled");
            assertThat(heard.get())
                    .contains(
                            "CONNECT " + REPO + ":80 HTTP/1.1",
                            "Proxy-Authorization: Basic bWU6cGFzcw==",
                            "GET /hello HTTP/1.1");
        }
    }

    @Test
    void aHostThatOnlyACommandWasRefusedIsAWarningIfThatPassed() throws Exception {
        configure(Map.of(), fetch("setup.example.org") + " || true");
        Owner.Printed task = owner.delegate("touch made.txt", "--verify", fetch(REPO) + " || true");
        owner.commit("echo moved > other.txt");
        owner.apply(task);

        assertThat(refusals(task)).isEmpty();
        assertThat(task.json().path("warnings").valueStream().map(JsonNode::asText))
                .satisfiesExactly(
                        setup -> assertThat(setup).contains("setup.example.org", "passed without it"),
                        verify -> assertThat(verify).contains(REPO, "passed without it"));
        assertThat(owner.run("approvals", "--json").json()).isEmpty();
        assertThat(refusals(owner.delegate(3, fetch("setup.example.org") + " || echo refused")))
                .containsExactly("needs_approval host setup.example.org");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            curl -sS http://localhost:PORT/                                    | sandbox.ports
            curl -s http://127.0.0.1:PORT/hello                                | sandbox.ports
            echo "Cannot connect to the daemon at unix://SOCKET."; false       | use a port in sandbox.ports instead
            ssh -o BatchMode=yes git@repo.example.org true                     | has no network in the sandbox
            """)
    void aCommandThatFailsForWhatOnlyTheBoxLacksIsToldTheCure(String verify, String cure) throws Exception {
        machine.commit(
                "check.sh", verify.replace("PORT", "" + around.port()).replace("SOCKET", around.socket.toString()));
        boolean silent = verify.startsWith("curl -s ");

        Owner.Printed task = owner.delegate(
                7, "true", "--verify", silent ? Files.readString(machine.project.resolve("check.sh")) : "sh check.sh");

        assertThat(task.json().path("warnings")).singleElement().asString().contains(cure);
    }

    @Test
    void aPortOnWhichNothingListensOutsideIsNotBlamedOnTheBox() throws Exception {
        assertThat(owner.delegate(7, "true", "--verify", "curl -sS http://localhost:9/")
                        .json()
                        .path("warnings"))
                .isEmpty();
    }

    @Test
    void theRelayPassesAReplyOnBeforeItHasEnded() throws Exception {
        CountDownLatch bothAsked = new CountDownLatch(2);
        ExecutorService threads = Executors.newCachedThreadPool();
        HttpServer model = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        model.createContext("/", exchange -> {
            exchange.sendResponseHeaders(200, 0);
            try (OutputStream body = exchange.getResponseBody()) {
                bothAsked.countDown();
                body.write("first\n".getBytes(UTF_8));
                body.flush();
                body.write(("streamed: " + bothAsked.await(1, TimeUnit.MINUTES) + "\n").getBytes(UTF_8));
            } catch (InterruptedException e) {
                throw new IOException(e);
            }
        });
        model.setExecutor(threads);
        model.start();
        owner.shell(
                "mkdir ~/.shell; echo http://127.0.0.1:" + model.getAddress().getPort() + " > ~/.shell/model");
        String call = "curl -sN -d x http://127.0.0.1:31300/v1/messages";
        try {
            assertThat(owner.delegate(call + " | { read first; " + call + " >&2; cat; }")
                            .text("/response"))
                    .isEqualTo("streamed: true");
        } finally {
            model.stop(0);
            threads.shutdownNow();
        }
    }

    private Owner.Printed grantRepo(Owner.Printed task) throws IOException {
        return owner.expect(0, "approve", task.id(), "--grant", "host:" + REPO, "--yes");
    }
}
