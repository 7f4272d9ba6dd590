package dev.agentbridge.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.isolation.ScriptedOwner.Ending;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Task;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Settings and rules hold in every worktree of a repository, and never lapse without a word. */
@NeedsSh
class SharedSettingsTest {
    private ScriptedOwner owner;

    @BeforeEach
    void prepare(@TempDir Path directory) throws Exception {
        owner = new ScriptedOwner(directory);
        owner.commit("mkdir -p app/src; touch app/src/a");
    }

    @AfterEach
    void closeBridge() {
        owner.close();
    }

    @Test
    void aTaskInAnotherWorktreeIsSetUpScopedAndVerifiedAlike() throws Exception {
        owner.shell("git worktree add ../hotfix");
        owner.configure(entry(
                owner.project,
                Map.of(
                        "setup", List.of("test -e README.md"),
                        "verify", "test -e app/src/new",
                        "owns", List.of("app/src/new", owner.project + "/app/doc"))));

        Task task = owner.run(
                Ending.HELD_BY_CHECKS,
                owner.request("touch src/new doc stray").workspace(owner.project.resolve("../hotfix/app")));

        assertThat(task.verification().orElseThrow().passed()).isTrue();
        assertThat(task.outOfScope()).containsExactly("app/stray");
        assertThat(task.warnings()).isEmpty();
    }

    @Test
    void anEntryAboveTheRepositoryReachesItsWorktreesAndKeepsItsDenies() throws Exception {
        owner.shell("mkdir ../code; git clone . ../code/app; git -C ../code/app worktree add ../../hotfix");
        Path code = owner.machine.root.resolve("code");
        Map<String, ?> rules = Map.of("rules", List.of(Map.of("allow", "command:ls"), Map.of("deny", "command:rm *")));

        owner.configure(entry(code, rules));
        assertThat(outcomes("../hotfix", "command:ls", "command:rm a")).containsExactly("allow", "deny");

        owner.configure(Map.of("workspaces", Map.of(code.toString(), rules, code + "/app", Map.of("repair", 1))));
        assertThat(outcomes("../hotfix", "command:ls", "command:rm a")).containsExactly("ask", "deny");
    }

    private static Map<String, ?> entry(Path directory, Map<String, ?> settings) {
        return Map.of("workspaces", Map.of(directory.toString(), settings));
    }

    private List<String> outcomes(String workspace, String... requests) {
        return Stream.of(requests)
                .map(request -> owner.bridge
                        .rules()
                        .check(owner.project.resolve(workspace), Grant.parse(request))
                        .outcome()
                        .name()
                        .toLowerCase(Locale.ROOT))
                .toList();
    }
}
