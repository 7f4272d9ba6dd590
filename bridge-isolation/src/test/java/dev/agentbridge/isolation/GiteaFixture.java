package dev.agentbridge.isolation;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.model.Publication;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.testing.GiteaServer;
import dev.agentbridge.testing.Machine;
import dev.agentbridge.testing.ShellAdapter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** An owner whose project is on a real Gitea, and machines that start afresh from there as a CI job's do. */
@Tag("forge")
abstract class GiteaFixture {
    static GiteaServer gitea;

    ScriptedOwner owner;
    GiteaServer.Repository repository;

    /** What the agent of the next job runs, whatever it is asked. */
    String script = "true";

    final ShellAdapter agent = new ShellAdapter() {
        @Override
        protected String script(RunContext run) {
            return script;
        }
    };

    private Path directory;
    private final List<AgentBridge> bridges = new ArrayList<>();

    /** A fresh clone and state directory. */
    record Job(Machine machine, AgentBridge bridge) {}

    @BeforeAll
    static void startGitea(@TempDir Path folder) throws Exception {
        gitea = new GiteaServer(folder);
    }

    @AfterAll
    static void stopGitea() {
        gitea.close();
    }

    @BeforeEach
    void pushTheProject(@TempDir Path folder) throws Exception {
        directory = folder;
        owner = new ScriptedOwner(folder.resolve("owner"));
        owner.configure(Map.of("forge", gitea.settings()));
        owner.export(Map.of("GITEA_TOKEN", gitea.token("owner")));
        repository = gitea.newRepository(owner.machine);
    }

    @AfterEach
    void closeBridges() {
        owner.close();
        bridges.forEach(AgentBridge::close);
    }

    Job newJob(String login) throws Exception {
        Machine machine = Machine.withoutGit(directory.resolve("job-" + bridges.size()));
        machine.git("clone", "-q", repository.gitAddress(login), ".");
        machine.configure(Map.of("forge", gitea.settings(), "agents", Map.of("shell", Map.of("type", "shell"))));
        machine.environment.put("GITEA_TOKEN", gitea.token(login));
        bridges.add(machine.bridge().adapter(agent).open());
        return new Job(machine, bridges.get(bridges.size() - 1));
    }

    /** Runs a script in a person's clone, on a branch, and pushes that as a commit. */
    void pushAsPerson(String branch, String commands) throws Exception {
        newJob("writer")
                .machine()
                .start(
                        "/bin/sh",
                        List.of(
                                "-ec",
                                "git checkout -q " + branch + "; " + commands + "; " + Project.COMMIT
                                        + "; git push -q"))
                .await()
                .expect(0);
    }

    /** What a command prints after the owner's clone has fetched. */
    String onRemote(String command) throws Exception {
        return owner.shell("git fetch -q; " + command).strip();
    }

    List<String> subjects(Publication published) throws Exception {
        return onRemote("git log --first-parent --reverse --format=%s origin/main..origin/"
                        + published.branch().orElseThrow())
                .lines()
                .toList();
    }

    String body(Publication published) throws Exception {
        return repository.get("/pulls/" + published.number()).path("body").asText();
    }
}
