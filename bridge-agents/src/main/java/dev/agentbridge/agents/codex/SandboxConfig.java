package dev.agentbridge.agents.codex;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.agents.internal.AgentNeeds;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.spi.RunContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * One run's sandbox, as codex's configuration overrides: the profile's standing access and the run's grants, or else the
 * permission profile that the owner chose in codex's own settings.
 */
final class SandboxConfig {
    static final String READ_ONLY = "read-only";
    static final String WORKSPACE_WRITE = "workspace-write";
    static final String OFF = "danger-full-access";

    /** The setting whose denied paths codex drops when it is given a sandbox mode. */
    static final String PERMISSION_PROFILE = "default_permissions";

    /** A sandbox mode can safely replace these permission profiles. */
    private static final Set<String> DENYING_NO_PATH = Set.of("", ":workspace", ":danger-full-access");

    private final RunContext run;
    private final Optional<String> permissionProfile;

    SandboxConfig(RunContext run) {
        this.run = run;
        this.permissionProfile = Optional.of(
                        CodexSettings.read(run).path(PERMISSION_PROFILE).asText())
                .filter(name -> !DENYING_NO_PATH.contains(name));
    }

    /** The mode to ask for. There is none under a permission profile, which a mode would replace. */
    Optional<String> mode() {
        if (run.isSandboxed()) {
            requireReplaceable();
            return Optional.of(OFF);
        }
        return permissionProfile.isPresent()
                ? Optional.empty()
                : Optional.of(run.profile().text("sandbox").orElse(WORKSPACE_WRITE));
    }

    /** Throws if the bridge's sandbox, which takes the place of codex's own, would drop one of the owner's denies. */
    void requireReplaceable() {
        permissionProfile.ifPresent(name -> {
            throw AgentNeeds.cannotRun("codex's permission profile \"" + name
                    + "\" cannot be enforced inside the bridge's sandbox; remove " + PERMISSION_PROFILE
                    + " from codex's settings");
        });
        if (run.profile().text("sandbox").filter(READ_ONLY::equals).isPresent()) {
            throw AgentNeeds.cannotRun(
                    "the bridge's sandbox would let a read-only codex write its working directory; change the profile's \"sandbox\"");
        }
    }

    /** Why neither a directory nor the network can be opened, if that is so. */
    Optional<String> whyGrantsCannotApply() {
        return permissionProfile
                .map(name -> "codex runs under its permission profile \"" + name
                        + "\", which no directory or network grant may widen; change that profile in codex's settings")
                .or(() -> mode().filter(mode -> !mode.equals(WORKSPACE_WRITE))
                        .map(mode -> "no directory or network grant has any effect in codex's " + mode
                                + " sandbox; the profile's \"sandbox\" sets it"));
    }

    boolean hasNetwork() {
        return run.profile().flag("network") || run.grants().contains(CodexAdapter.NETWORK);
    }

    SandboxDenialDetector denialDetector() {
        return mode().map(mode -> new SandboxDenialDetector(
                        !mode.equals(OFF), mode.equals(READ_ONLY) || (mode.equals(WORKSPACE_WRITE) && !hasNetwork())))
                .orElse(new SandboxDenialDetector(true, true));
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

    /**
     * The {@code -c} arguments for the sandbox. Every setting is passed on every run, so that none is inherited from
     * the owner's settings or from a resumed thread.
     */
    List<String> overrides(List<String> writableRoots) {
        if (!run.isSandboxed()
                && (run.grants().contains(CodexAdapter.NETWORK)
                        || !run.granted(Grant.DIR).isEmpty())) {
            whyGrantsCannotApply().ifPresent(why -> {
                throw new BridgeException(BridgeException.Code.GRANT_REFUSED, why);
            });
        }
        String trust = "={trust_level=\"" + (run.profile().trustsRepository() ? "trusted" : "untrusted") + "\"}";
        List<String> overrides = new ArrayList<>(List.of(
                "-c",
                        "sandbox_workspace_write.writable_roots="
                                + writableRoots.stream()
                                        .map(SandboxConfig::toml)
                                        .collect(joining(",", "[", "]")),
                "-c", "sandbox_workspace_write.network_access=" + hasNetwork(),
                // If a project's trust is not stated, codex permanently marks it as trusted in the owner's settings.
                "-c",
                        "projects="
                                + RepositoryFiles.foldersDownTo(run.directory()).stream()
                                        .map(folder -> toml(folder.toString()) + trust)
                                        .collect(joining(",", "{", "}"))));
        permissionProfile.ifPresent(name -> overrides.addAll(List.of("-c", profileOverride(name))));
        if (run.mustAsk()) {
            // By default codex writes there unasked, and a checkout or the bridge's state may lie there.
            overrides.addAll(List.of("-c", "sandbox_workspace_write.exclude_slash_tmp=true"));
        }
        if (run.isSandboxed()) {
            overrides.addAll(new CodexNeeds(run).overrides());
        }
        return overrides;
    }

    /** Naming the permission profile on the command line puts it above any sandbox mode in the owner's settings. */
    private String profileOverride(String name) {
        if (run.profile().text("sandbox").isPresent()
                || run.profile().flag("network")
                || !run.profile().list("writable_dirs").isEmpty()) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_CONFIG,
                    "codex's settings choose the permission profile \"" + name
                            + "\", which \"sandbox\", \"writable_dirs\" and \"network\" would override;"
                            + " remove those from the agent's profile, or " + PERMISSION_PROFILE
                            + " from codex's settings");
        }
        return PERMISSION_PROFILE + "=" + toml(name);
    }

    static String toml(String text) {
        return text.codePoints()
                .mapToObj(c -> c == '"' || c == '\\' || Character.isISOControl(c)
                        ? String.format("\\u%04x", c)
                        : Character.toString(c))
                .collect(joining("", "\"", "\""));
    }
}
