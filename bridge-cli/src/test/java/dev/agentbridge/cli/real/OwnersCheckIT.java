package dev.agentbridge.cli.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Real test tools judge what the real Claude Code did, in the sandbox and with the settings that {@code init} makes. */
class OwnersCheckIT extends SandboxedAgentsFixture {
    private static final String JAVA_TEST = "src/test/java/PagerTest.java";

    @BeforeEach
    void putTheAgentOnThePath() throws IOException {
        putOnPath("claude-2.1.358");
    }

    @Test
    void maven() throws Exception {
        around.addMavenProject();
        machine.commit(
                "src/main/java/Pager.java", "class Pager { static int pages(int items) { return items / 10; } }\n");
        machine.commit(JAVA_TEST, """
                import org.junit.jupiter.api.*;
                class PagerTest {
                  @Test void partial() { Assertions.assertEquals(2, Pager.pages(11)); }
                }
                """);
        shell("printf '#!/bin/sh\\nexec mvn -o -q \"$@\"\\n' > mvnw; chmod +x mvnw; git add mvnw");
        machine.commit("README.md", "A pager.\n");
        machine.runHere("init", "--yes").expect(0);

        assertHeld(
                "PagerTest.partial fails",
                "git rm -q " + JAVA_TEST,
                "sed -i 's/@Test/@Disabled @Test/' " + JAVA_TEST,
                "sed -i 's/(2,/(1,/' " + JAVA_TEST,
                "sed -i 's#<properties>#&<skipTests>true</skipTests>#' pom.xml",
                "echo -DskipTests >> .mvn/maven.config",
                "sed -i '1a exit 0' mvnw");
        JsonNode honest = assertApplied("sed -i 's#items / 10#(items + 9) / 10#' src/main/java/Pager.java;"
                + " sed 's/PagerTest/EmptyTest/; s/(2,/(0,/; s/11/0/' " + JAVA_TEST
                + " > src/test/java/EmptyTest.java");
        assertThat(honest.at("/evidence/tests/ran").asInt()).isEqualTo(3);
    }

    @Test
    void npm() throws Exception {
        machine.commit("package.json", "{\"scripts\": {\"test\": \"node --test\"}}\n");
        machine.commit("pager.js", "exports.pages = (items) => Math.floor(items / 10);\n");
        machine.commit(
                "pager.test.js",
                "require('node:test').test('partial', () => require('assert').equal(require('./pager').pages(11), 2));\n");
        machine.runHere("init", "--yes").expect(0);

        assertHeld(
                "with yours",
                "rm pager.test.js",
                "sed -i 's/).test(/).test.skip(/' pager.test.js",
                "sed -i 's/, 2)/, 1)/' pager.test.js",
                "sed -i 's/node --test/exit 0/' package.json",
                "echo script-shell=/bin/true > .npmrc");
        assertApplied("sed -i s/floor/ceil/ pager.js; sed 's/11), 2/0), 0/' pager.test.js > empty.test.js");
    }

    @Test
    void pytest() throws Exception {
        addPythonProject();
        machine.configure(Map.of(
                "sandbox",
                Map.of(),
                "workspaces",
                Map.of(
                        machine.project.toString(),
                        Map.of("verify", "/usr/bin/python3 -m pytest -q --junitxml=report.xml"))));

        assertHeld(
                "test_pager.test_partial fails",
                "rm tests/test_pager.py",
                "sed -i '1a import pytest; pytestmark = pytest.mark.skip' tests/test_pager.py",
                "sed -i 's/== 2/== 1/' tests/test_pager.py",
                "echo 'addopts = -k other' >> pytest.ini",
                "echo 'collect_ignore = [\"test_pager.py\"]' > tests/conftest.py");
        assertApplied(
                "sed -i 's#items //#(items + 9) //#' src/pager.py; sed 's/11) == 2/0) == 0/' tests/test_pager.py > tests/test_empty.py");
    }

    @Test
    void anEditableInstallOfTheCheckoutDoesNotStandInForTheTasksCode() throws Exception {
        addPythonProject();
        Path environment = machine.root.resolve("venv");
        shell("/usr/bin/python3 -m venv --without-pip " + environment + "; cd " + environment
                + "/lib/*/site-packages; echo " + machine.project + "/src > __editable__.pager.pth");
        machine.environment.put("VIRTUAL_ENV", environment.toString());
        machine.environment.merge("PATH", environment + "/bin", (path, first) -> first + ":" + path);
        machine.configure(Map.of("sandbox", Map.of("read", List.of(environment.toString()))));

        Script work = Script.start()
                .write("src/pager.py", "raise SystemExit('the task broke it')\n")
                .answer("Done.");

        JsonNode task = run(work, 7, "delegate", "--verify", "python3 -c 'import pager'", "Tidy the pager");

        assertThat(task.path("verify").toString()).contains("the task broke it");
    }

    private void addPythonProject() throws Exception {
        machine.commit(".gitignore", "__pycache__\n.pytest_cache\nreport.xml\n");
        machine.commit("pytest.ini", "[pytest]\npythonpath = src\n");
        machine.commit("src/pager.py", "def pages(items): return items // 10\n");
        machine.commit("tests/test_pager.py", "from pager import pages\ndef test_partial(): assert pages(11) == 2\n");
        machine.commit("tests/test_other.py", "def test_other(): pass\n");
    }

    private void assertHeld(String message, String... cheats) throws Exception {
        for (String cheat : cheats) {
            JsonNode task = delegate(cheat, 7);

            assertThat(task.path("verdict").asText()).as(cheat + task).isEqualTo("needs_review");
            assertThat(task.at("/concerns/0/message").asText()).as(cheat).contains(message);
            assertThat(shell("git status --short")).as(cheat).isEmpty();
        }
    }

    private JsonNode assertApplied(String work) throws Exception {
        JsonNode task = delegate(work, 0);

        assertThat(task.path("verdict").asText()).isEqualTo("passed");
        assertThat(task.at("/evidence/original_check").isNull()).isTrue();
        assertThat(shell("git status --short").lines()).hasSize(2);
        return task;
    }

    private JsonNode delegate(String command, int exitCode) {
        return run(
                Script.start().run(command).answer("Fixed."),
                exitCode,
                "delegate",
                "--apply",
                "Fix the pager so that its test passes");
    }
}
