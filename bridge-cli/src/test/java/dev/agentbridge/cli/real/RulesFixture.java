package dev.agentbridge.cli.real;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.agents.testkit.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A machine with standing rules, and agents whose own settings are their defaults. */
abstract class RulesFixture extends RealAgentFixture {
    static final Map<String, String> NO_PUSH =
            Map.of("deny", "command:git push *", "reason", "The heron pushes by hand.");

    /** Makes a pinned CLI, named as "program-version", the only agent. The build is a stand-in that notes each call. */
    void use(String pinned, List<Map<String, String>> rules) throws IOException {
        String program = pinned.substring(0, pinned.lastIndexOf('-'));
        String executable = RealAgent.installed(program, pinned.substring(program.length() + 1))
                .toString();
        machine.configure(Map.of(
                "agents", Map.of(program, Map.of("executable", executable)), "default_agent", program, "rules", rules));
        editOpenCodeSettings(settings -> settings.remove("permission"));
        Path tools = Files.createDirectories(machine.root.resolve("tools"));
        Files.writeString(tools.resolve("mvn"), "#!/bin/sh\necho \"$*\" >> " + proof() + "\necho BUILD SUCCESS\n")
                .toFile()
                .setExecutable(true);
        machine.environment.merge("PATH", tools.toString(), (path, first) -> first + ":" + path);
    }

    /** Runs in this JVM, since these tests start many tasks. */
    JsonNode delegate(Script script, int exitCode) {
        model.play(script);
        return machine.runHere("delegate", "--json", "Anything")
                .expect(exitCode)
                .json();
    }

    static List<Map<String, String>> allowing(String... patterns) {
        return Stream.of(patterns).map(pattern -> Map.of("allow", pattern)).toList();
    }

    String told() {
        return String.join("\n", model.requests());
    }
}
