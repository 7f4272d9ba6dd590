package dev.agentbridge.examples;

import dev.agentbridge.AgentBridge;
import dev.agentbridge.Rerun;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import dev.agentbridge.model.TaskRequest;
import java.util.List;
import java.util.Set;

/** Delegates a task in the current repository, grants what it was refused if that is agreed, and applies the result. */
@SuppressWarnings("SystemOut") // This is a program.
public final class QuickStart {
    private QuickStart() {}

    /** Uses the command line's state directory and configuration. */
    public static void main(String[] args) throws InterruptedException {
        // README start
        try (AgentBridge bridge = AgentBridge.open()) {
            TaskRequest request = TaskRequest.builder("Fix the pager and run the tests")
                    .agent("opencode")
                    .owns(List.of("src")) // nothing else may change
                    .verify("./mvnw -q test") // must pass before anything is applied
                    .build();
            Task task = bridge.tasks().run(request); // in a git worktree of its own

            // If it was refused something, grant for one run only what you agree to.
            Set<Grant> agreed = Set.of(Grant.host("repo.example.org"), Grant.command("./mvnw -q test"));
            List<Grant> grants = task.approval().map(Approval::options).orElse(List.of()).stream()
                    .map(GrantOption::grant)
                    .filter(agreed::contains)
                    .toList();
            if (!grants.isEmpty()) {
                task = bridge.approvals().approve(task.id(), Rerun.with(grants));
            }

            ApplyResult result = bridge.changes().apply(task.id()); // all of it, or nothing
            System.out.println(SafeText.line(result.toString()));
        }
        // README end
        if (System.out.checkError()) {
            throw new IllegalStateException("cannot write the result to stdout");
        }
    }
}
