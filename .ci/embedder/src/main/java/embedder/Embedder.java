package embedder;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.Rerun;
import dev.agentbridge.agents.testkit.Script;
import dev.agentbridge.agents.testkit.ScriptedAgent;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import java.nio.file.Path;

/** Refuse, approve, diff and apply, from a project that knows only the installed jars. */
public final class Embedder {
    private Embedder() {}

    public static void main(String[] arguments) throws InterruptedException {
        Script script =
                Script.start().run("make test").write("NOTES.md", "fixed\n").answer("Done.");
        try (AgentBridge bridge = AgentBridge.builder()
                .stateDirectory(Path.of(arguments[1]))
                .adapter(ScriptedAgent.following(script))
                .open()) {
            Task refused = bridge.tasks()
                    .run(TaskRequest.builder("Fix it")
                            .workspace(Path.of(arguments[0]))
                            .build());
            Task rerun = bridge.approvals().approve(refused.id(), Rerun.with(Grant.command("make test")));
            System.out.print(bridge.changes().diff(rerun.id()).get(0).hunks());
            System.out.println(bridge.changes().apply(rerun.id()));
        }
    }
}
