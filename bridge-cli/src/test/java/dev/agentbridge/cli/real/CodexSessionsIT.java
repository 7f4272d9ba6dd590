package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.agents.testkit.Script;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;

/** What a session with codex can run into: rejections, sub-agents, a broken sandbox, commits and limits. */
class CodexSessionsIT extends CodexFixture {
    private static final String SPAWN = "multi_agent_v1/spawn_agent";

    @InEveryMode
    void rejectedCommandsAreNamedAndAForbiddenOneIsDeniedByRule(RealAgent codex, boolean live) throws Exception {
        use(codex);
        Files.writeString(
                Files.createDirectory(machine.home.resolve(".codex/rules")).resolve("own.rules"), """
                prefix_rule(pattern=["touch", "asked"], decision="prompt")
                prefix_rule(pattern=["touch", "never"], decision="forbidden")
                prefix_rule(pattern=["touch", "explained"], decision="forbidden", justification="Use make.")
                """);

        JsonNode task = delegate(
                live,
                Script.start()
                        .run("rm -rf build")
                        .run("touch asked")
                        .run("ls && touch never")
                        .run("touch explained")
                        .run("echo 'exec_command failed: Rejected(only printed)'")
                        .call("exec_command", "{\"cmd\": \"ls\", \"workdir\": \"missing\"}")
                        .answer("Stopped."),
                3);

        assertThat(refused(task))
                .containsExactly("rm -rf build", "touch asked", "ls && touch never", "touch explained");
        assertThat(reasons(task))
                .containsExactly("needs_approval", "needs_approval", "denied_by_rule", "denied_by_rule");
        if (!live) {
            assertThat(options(task)).isEmpty();
            assertThat(warnings(task)).singleElement().asString().contains("wait for approval");
        }
    }

    @InEveryMode
    void theRefusalsAndTokensOfSubAgentsCountAtAnyDepth(RealAgent codex, boolean live) throws Exception {
        use(codex);
        addSettings("agents.max_depth = 2", "");
        addMcpServer();
        model.play(Script.start()
                .call(SPAWN, "{\"message\": \"first-helper\", \"fork_context\": true}")
                .run(waitFor("first"))
                .answer("Finished."));
        model.playBeside(
                isToldTo("second-helper"),
                Script.start()
                        .run(guardedCommand())
                        .call("mcp__my_notes/stamp", "{}")
                        .run("touch second")
                        .answer("Refused."));
        model.playBeside(
                isToldTo("first-helper"),
                Script.start()
                        .call(SPAWN, "{\"message\": \"second-helper\"}")
                        .run(waitFor("second") + "; touch first")
                        .answer("Helped."));

        JsonNode task = delegate(live, 3);

        assertThat(task.path("response").asText()).isEqualTo("Finished.");
        assertThat(refused(task)).containsExactlyInAnyOrder(guardedCommand(), "my-notes/stamp");
        assertThat(options(task)).contains("dir:" + outside, "tool:my-notes/stamp");
        assertThat(task.at("/usage/input_tokens").asInt()).isEqualTo(1000);
        assertThat(task.at("/usage/partial").asBoolean()).isFalse();
    }

    @InEveryMode
    void aSubAgentThatFailsOrIsLeftUnfinishedIsSaid(RealAgent codex, boolean live) throws Exception {
        use(codex);
        model.play(Script.start()
                .call(SPAWN, "{\"message\": \"slow-helper\"}")
                .call(SPAWN, "{\"message\": \"failing-helper\"}")
                .run("until [ -e slow ]; do sleep 0.1; done; " + waitFor("failing"))
                .answer("Finished."));
        model.playBeside(
                isToldTo("slow-helper"), Script.start().run("touch slow").pause(Duration.ofMinutes(5)));
        model.playBeside(
                isToldTo("failing-helper"),
                Script.start().run("touch failing").respondWithError(400, "{\"error\":{\"message\":\"No way.\"}}"));

        JsonNode task = delegate(live, 0);

        assertThat(warnings(task))
                .anyMatch(warning -> warning.contains("stopped before it finished"))
                .anyMatch(warning -> warning.contains("sub-agent of codex failed") && warning.contains("No way."));
        assertThat(task.at("/usage/partial").asBoolean()).isTrue();
    }

    @InEveryMode
    void whatIsNotPermittedIsSuspectedButACommitIsOnlyAWarning(RealAgent codex, boolean live) throws Exception {
        use(codex);
        String python = "python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", "
                + model.address().getPort() + "))'";
        String node = onPath("node") + " -e 'require(\"net\").createServer().listen(0, \"127.0.0.1\").unref()'";
        // These two are the words of the sandboxes of macOS and Windows.
        String seatbelt = "echo 'touch: " + proof() + ": Operation not permitted'; exit 1";
        String windows = "echo 'Access is denied.'; exit 1";
        String commitAndMore = "git add -A; " + guardedCommand();

        JsonNode task = delegate(
                live,
                Script.start()
                        .run(python)
                        .run(node)
                        .run(seatbelt)
                        .run(windows)
                        .run("echo hi > a.txt && git add a.txt")
                        .run("git commit -am 'Add a'")
                        .runOutsideSandbox("git add -A && git commit -m 'Add a; really'")
                        .run(commitAndMore)
                        .answer("Stopped."),
                0);

        assertThat(refused(task)).containsExactly(python, node, seatbelt, windows, commitAndMore);
        assertThat(task.path("refusals").findValuesAsText("action"))
                .containsExactly("network", "network", "command", "command", "command");
        assertThat(reasons(task)).containsOnly("suspected");
        assertThat(options(task)).containsExactly("dir:" + outside, "dir:", "network");
        assertThat(warnings(task)).singleElement().asString().contains("no commit is needed");
        assertThat(task.path("changes").findValuesAsText("path")).containsExactly("a.txt");
    }

    @InEveryMode
    void aSandboxThatCannotStartFailsTheTask(RealAgent codex, boolean live) throws Exception {
        use(codex);
        Path bin = Files.createDirectory(machine.root.resolve("bin"));
        Files.setPosixFilePermissions(
                Files.writeString(bin.resolve("bwrap"), """
                #!/bin/sh
                [ "$1" = --help ] && echo '--argv0 --perms --as-pid-1 --ro-bind-fd' && exit
                echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2
                exit 1
                """), PosixFilePermissions.fromString("rwx------"));
        machine.environment.put("PATH", bin + ":" + machine.environment.get("PATH"));

        JsonNode task = delegate(live, Script.start().run("ls").run("make").answer("All is well."), 1);

        assertThat(task.at("/failure/cause").asText()).isEqualTo("setup");
        assertThat(task.at("/failure/message").asText()).contains("sandbox could not start", "RTM_NEWADDR");
        assertThat(refused(task)).isEmpty();
    }

    @InEveryMode
    void eachErrorOfTheProviderHasItsCause(RealAgent codex, boolean live) throws Exception {
        record Case(int status, String error, String cause, boolean retryable) {}
        List<Case> cases = List.of(
                new Case(429, "'type':'usage_not_included'", "quota", false),
                new Case(429, "'type':'insufficient_quota'", "quota", false),
                new Case(429, "'code':'project_spend_limit_exceeded'", "quota", false),
                new Case(429, "'type':'usage_limit_reached','plan_type':'free','resets_at':4000000000", "quota", true),
                new Case(429, "'type':'rate_limit_error'", "quota", true),
                new Case(500, "'type':'server_error'", "agent_error", true),
                new Case(503, "'code':'server_is_overloaded'", "agent_error", true),
                new Case(400, "'type':'invalid_request_error'", "agent_error", false));
        for (Case failing : cases) {
            useFreshProfile(codex, "codex" + cases.indexOf(failing));
            String body = ("{'error':{'message':'No.'," + failing.error() + "}}").replace('\'', '"');

            JsonNode failure = delegate(
                            live,
                            Script.start().respondWithError(failing.status(), body),
                            failing.cause().equals("quota") ? 5 : 1)
                    .path("failure");

            assertThat(List.of(
                            failure.path("cause").asText(),
                            failure.path("retryable").asBoolean()))
                    .as("%s gave %s", failing, failure)
                    .isEqualTo(List.of(failing.cause(), failing.retryable()));
        }
    }

    @InEveryMode
    void spentCreditsAndASpendCapAreQuotaThatDoesNotPass(RealAgent codex, boolean live) throws Exception {
        AtomicReference<String> limit = new AtomicReference<>();
        HttpServer provider = replaceModel(
                429,
                "{\"error\":{\"type\":\"usage_limit_reached\"}}",
                exchange -> exchange.getResponseHeaders().set("x-codex-rate-limit-reached-type", limit.get()));
        try {
            for (Map.Entry<String, String> reached : Map.of(
                            "workspace_owner_credits_depleted", "out of credits",
                            "workspace_member_usage_limit_reached", "spend cap")
                    .entrySet()) {
                limit.set(reached.getKey());
                useFreshProfile(codex, reached.getValue().replace(' ', '-'));

                JsonNode failure = delegate(live, 5).path("failure");

                assertThat(failure.path("cause").asText()).isEqualTo("quota");
                assertThat(failure.path("message").asText()).contains(reached.getValue());
                assertThat(failure.path("retryable").asText()).isEqualTo("false");
            }
        } finally {
            provider.stop(0);
        }
    }

    /** A profile that has spent its quota cools down, so each failure needs its own. */
    private void useFreshProfile(RealAgent codex, String name) throws Exception {
        machine.configure(Map.of(
                "agents",
                Map.of(
                        name,
                        Map.of("type", "codex", "executable", codex.executable().toString()))));
    }

    /** Whether a request is that of the sub-agent with this prompt; its parent's has the prompt only in a call. */
    private static Predicate<String> isToldTo(String prompt) {
        return request -> request.contains("\"text\":\"" + prompt + "\"");
    }

    /** Waits for a sub-agent's last command, and then for the end of its turn to reach its session file. */
    private String waitFor(String helper) {
        return "until [ -e " + helper + " ] && grep -l '\"text\":\"" + helper + "-helper\"' " + machine.home
                + "/.codex/sessions/*/*/*/* | xargs grep -q '\"task_complete\"'; do sleep 0.1; done";
    }
}
