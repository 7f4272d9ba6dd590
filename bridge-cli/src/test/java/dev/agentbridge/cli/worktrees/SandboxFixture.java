package dev.agentbridge.cli.worktrees;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.cli.CliMachine;
import dev.agentbridge.cli.Surroundings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** An owner whose tasks run in the sandbox by default. */
@Tag("sandbox")
abstract class SandboxFixture {
    Owner owner;
    CliMachine machine;
    Surroundings around;

    @BeforeEach
    void prepare(@TempDir Path directory) throws Exception {
        owner = new Owner(directory);
        machine = owner.machine;
        around = new Surroundings(machine);
        configure(Map.of());
    }

    @AfterEach
    void stopMocks() throws IOException {
        around.close();
    }

    void configure(Map<String, ?> sandbox, String... setup) throws IOException {
        Map<String, Object> all = new HashMap<>(Map.of("enabled", true));
        all.putAll(sandbox);
        owner.configure(Map.of("sandbox", all, "setup", List.of(setup)));
    }

    /** Puts a script ahead of the real bubblewrap, which it can call as {@code $real}. */
    void wrapBubblewrap(String script) throws Exception {
        owner.shell(
                "mkdir ../wrapped; printf '#!/bin/sh\\nreal=%s\\n' $(command -v bwrap) > ../wrapped/bwrap; chmod +x ../wrapped/bwrap");
        Files.writeString(machine.root.resolve("wrapped/bwrap"), script + "\n", StandardOpenOption.APPEND);
        machine.environment.put("PATH", machine.root.resolve("wrapped") + ":" + machine.environment.get("PATH"));
    }

    static String fetch(String host) {
        return "curl -fsS http://" + host + "/hello";
    }

    static List<String> refusals(Owner.Printed task) {
        return task.json()
                .path("refusals")
                .valueStream()
                .map(refusal -> Stream.of("reason", "action", "target")
                        .map(field -> refusal.path(field).asText())
                        .collect(joining(" ")))
                .toList();
    }

    static List<String> options(Owner.Printed task) {
        return task.each("/approval/options", "/grant");
    }
}
