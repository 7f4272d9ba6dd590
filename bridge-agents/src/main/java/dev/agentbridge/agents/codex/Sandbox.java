package dev.agentbridge.agents.codex;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.agents.internal.Repository;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.spi.RunContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One run's sandbox: the profile's standing access and the run's grants, as codex's configuration overrides. */
final class Sandbox {
    static final String READ_ONLY = "read-only";
    static final String WORKSPACE_WRITE = "workspace-write";
    static final String OFF = "danger-full-access";

    private final RunContext run;

    Sandbox(RunContext run) {
        this.run = run;
    }

    String mode() {
        return run.profile().text("sandbox").orElse(WORKSPACE_WRITE);
    }

    boolean hasNetwork() {
        return run.profile().flag("network") || run.grants().contains(CodexAdapter.NETWORK);
    }

    SandboxSigns signs() {
        return new SandboxSigns(
                !mode().equals(OFF), mode().equals(READ_ONLY) || (mode().equals(WORKSPACE_WRITE) && !hasNetwork()));
    }

    List<String> writableDirectories() {
        List<String> directories = new ArrayList<>();
        for (String written : run.profile().list("writable_dirs")) {
            Path directory = written.startsWith("~/") ? run.home().resolve(written.substring(2)) : Path.of(written);
            // codex ignores a missing directory, and fails every command when given a file.
            if (directory.isAbsolute() && Files.isDirectory(directory)) {
                directories.add(directory.toString());
            } else {
                run.warn("writable_dirs names " + written
                        + ", which is not the absolute path of a directory, so it stays closed");
            }
        }
        directories.addAll(run.granted(Grant.DIR));
        return directories;
    }

    /** Each is stated on every run, so that nothing is inherited from the owner's file or from a resumed thread. */
    List<String> overrides(List<String> writableRoots) {
        if (!run.grants().isEmpty() && !mode().equals(WORKSPACE_WRITE)) {
            throw new BridgeException(
                    BridgeException.Code.GRANT_REFUSED,
                    "no grant has any effect in codex's " + mode() + " sandbox; set the profile's \"sandbox\" to "
                            + WORKSPACE_WRITE);
        }
        String trust = "={trust_level=\"" + (run.profile().trustsRepository() ? "trusted" : "untrusted") + "\"}";
        return List.of(
                "-c",
                        "sandbox_workspace_write.writable_roots="
                                + writableRoots.stream().map(Sandbox::toml).collect(joining(",", "[", "]")),
                "-c", "sandbox_workspace_write.network_access=" + hasNetwork(),
                // A project with no stated trust gets marked as trusted in the owner's settings, for good.
                "-c",
                        "projects="
                                + Repository.downTo(run.directory()).stream()
                                        .map(folder -> toml(folder.toString()) + trust)
                                        .collect(joining(",", "{", "}")));
    }

    private static String toml(String text) {
        return text.codePoints()
                .mapToObj(c -> c == '"' || c == '\\' || Character.isISOControl(c)
                        ? String.format("\\u%04x", c)
                        : Character.toString(c))
                .collect(joining("", "\"", "\""));
    }
}
