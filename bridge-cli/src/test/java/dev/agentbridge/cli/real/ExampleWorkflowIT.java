package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedModel;
import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.cli.Surroundings;
import dev.agentbridge.testing.GiteaServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The example workflow under act, against a real Gitea and its events, with the real codex in a box. Each job has a fresh clone and state directory. */
@Tag("forge")
class ExampleWorkflowIT {
    private static final Path WORKFLOW =
            Path.of("../examples/github-actions/agent.yml").toAbsolutePath();
    private static final String HOST = "repo.example.org";

    /** The runner cannot download GitHub's own actions, so scripts stand in for them. */
    private static final Map<String, String> ACTIONS = Map.of(
            "checkout",
                    "find . -mindepth 1 -delete; git clone -q -b \"${{ inputs.ref }}\" \"http://git:${{ inputs.token || env.READ_TOKEN }}@$REMOTE\" .",
            "upload-artifact", "rm -rf \"$ARTIFACT\"; cp -r \"${{ inputs.path }}\" \"$ARTIFACT\"",
            "download-artifact", "cp -r \"$ARTIFACT\"/. \"${{ inputs.path }}\"");

    private ScriptedModel model;
    private CliMachine machine;
    private Surroundings around;
    private GiteaServer gitea;
    private GiteaServer.Repository repository;

    @BeforeEach
    void prepare(@TempDir Path directory) throws Exception {
        gitea = new GiteaServer(directory.resolve("gitea"));
        model = ScriptedModel.start();
        machine = new CliMachine(directory.resolve("runner"));
        repository = gitea.newRepository(machine);
        around = new Surroundings(machine);
        Files.writeString(
                Files.createDirectory(machine.home.resolve(".codex")).resolve("config.toml"),
                SandboxedAgentsFixture.QUIET_CODEX + "openai_base_url = '" + model.address() + "/v1'");
        machine.environment.put(
                "PATH",
                CliMachine.launcher().getParent() + ":"
                        + RealAgent.CODEX_177.executable().getParent() + ":" + System.getenv("PATH"));
        machine.environment.putAll(Map.of("NO_PROXY", "127.0.0.1", "ACT_DISABLE_VERSION_CHECK", "1"));
    }

    @AfterEach
    void stop() throws IOException {
        gitea.close();
        model.close();
        around.close();
    }

    @Test
    void fromALabelledIssueToAReviewedPullRequest() throws Exception {
        Script fetching = Script.start()
                .run("curl -fsS http://" + HOST + "/hello > greeting.txt || rm greeting.txt")
                .answer("Fetched.");
        run("issues", repository.label(repository.openIssue("Add the greeting", "It is on our server.")), fetching);
        JsonNode draft = repository.get("/pulls/2");
        assertThat(draft.path("title").asText()).isEqualTo("WIP: Add the greeting");
        String approval = draft.path("body")
                .asText()
                .lines()
                .filter(line -> line.startsWith("/agent approve"))
                .findFirst()
                .orElseThrow();
        assertThat(approval).endsWith(" host:" + HOST);

        run("issue_comment", repository.comment("reader", 2, approval), fetching);
        assertThat(model.requests()).isEmpty();
        assertThat(repository.get("/pulls/2").path("body")).isEqualTo(draft.path("body"));

        run("issue_comment", repository.comment("writer", 2, approval), fetching);
        JsonNode ready = repository.get("/pulls/2");
        assertThat(ready.path("title").asText()).isEqualTo("Add the greeting");
        assertThat(ready.path("body").asText()).startsWith("**passed: ").contains("greeting.txt");

        run("issue_comment", repository.comment("writer", 2, approval), fetching);
        assertThat(repository.comments(2)).last().asString().contains("That was not done", "newest task");

        String branch = "origin/" + ready.at("/head/ref").asText();
        int commits = commitsOn(branch);
        run(
                "pull_request_review",
                repository.review("writer", 2, "Nearly.", "greeting.txt", 1, "Sign it."),
                Script.start().run("echo the team >> greeting.txt").answer("Signed."));
        assertThat(model.requests().get(0)).contains("greeting.txt:1:\\nSign it.");
        assertThat(commitsOn(branch)).isEqualTo(commits + 1);

        machine.configure(Map.of("forge", gitea.settings()));
        machine.environment.put("GITEA_TOKEN", gitea.token("reader"));
        String id = machine.run("import", "--pr", "2", "--json")
                .expect(0)
                .json()
                .path("id")
                .asText();
        assertThat(machine.run("diff", id, "--patch").expect(0).stdout())
                .contains("+hello from " + HOST + "\n+the team")
                .isEqualTo(machine.git("diff", "--full-index", "main..." + branch));
    }

    private int commitsOn(String branch) throws Exception {
        machine.git("fetch", "-q");
        return machine.git("rev-list", "main.." + branch).lines().toList().size();
    }

    private void run(String name, GiteaServer.Event event, Script script) throws Exception {
        model.play(script);
        List<String> arguments = new ArrayList<>(List.of(
                name,
                "-W",
                WORKFLOW.toString(),
                "-e",
                Files.writeString(machine.root.resolve("event.json"), event.json())
                        .toString(),
                "-P",
                "ubuntu-24.04=-self-hosted",
                "--no-cache-server",
                "--container-daemon-socket",
                "-",
                "--action-offline-mode",
                "--no-skip-checkout"));
        Map.of(
                        "FORGE_READ_TOKEN",
                        gitea.token("read-only"),
                        "FORGE_WRITE_TOKEN",
                        gitea.token("owner"),
                        "CODEX_API_KEY",
                        "dummy",
                        "GITHUB_TOKEN",
                        "unused")
                .forEach((secret, value) -> arguments.addAll(List.of("-s", secret + "=" + value)));
        Map.of(
                        "AGENT_BRIDGE_CONFIG",
                        new ObjectMapper().writeValueAsString(Map.of("forge", gitea.settings())),
                        "AGENT_VERIFY",
                        "grep -q hello *.txt")
                .forEach((variable, value) -> arguments.addAll(List.of("--var", variable + "=" + value)));
        Map.of(
                        "REMOTE",
                        gitea.address.getAuthority() + "/" + repository.name,
                        "READ_TOKEN",
                        gitea.token("read-only"),
                        "ARTIFACT",
                        machine.root.resolve("artifact").toString())
                .forEach((variable, value) -> arguments.addAll(List.of("--env", variable + "=" + value)));
        for (MatchResult use : Pattern.compile("uses: (actions/([\\w-]+)@\\w+)")
                .matcher(Files.readString(WORKFLOW))
                .results()
                .toList()) {
            Path action = Files.createDirectories(machine.root.resolve("actions/" + use.group(2)));
            Files.writeString(
                    action.resolve("action.yml"),
                    "inputs: {ref: {}, token: {}, path: {}}\nruns:\n  using: composite\n  steps:\n    - shell: bash\n      run: |\n        "
                            + ACTIONS.get(use.group(2)));
            arguments.addAll(List.of("--local-repository", use.group(1) + "=" + action));
        }
        machine.start("act", arguments).await().expect(0);
    }
}
