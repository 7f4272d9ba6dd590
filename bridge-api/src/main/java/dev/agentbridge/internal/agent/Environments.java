package dev.agentbridge.internal.agent;

import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.AgentDescriptor;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The allow-list of variables that untrusted processes inherit. */
public final class Environments {
    private static final List<String> EVERYONE = List.of(
            "PATH",
            "HOME",
            "USER",
            "LOGNAME",
            "SHELL",
            "TERM",
            "TZ",
            "TMPDIR",
            "TMP",
            "TEMP",
            "LANG",
            "LANGUAGE",
            "LC_*",
            "XDG_*",
            "HTTP_PROXY",
            "HTTPS_PROXY",
            "ALL_PROXY",
            "NO_PROXY",
            "SSL_CERT_FILE",
            "SSL_CERT_DIR",
            "NODE_EXTRA_CA_CERTS",
            "REQUESTS_CA_BUNDLE",
            "CURL_CA_BUNDLE",
            "GIT_SSL_CAINFO",
            "JAVA_HOME",
            "MAVEN_HOME",
            "M2_HOME",
            "GRADLE_HOME",
            "GRADLE_USER_HOME",
            "ANDROID_HOME",
            "GOROOT",
            "GOPATH",
            "CARGO_HOME",
            "RUSTUP_HOME",
            "NVM_DIR",
            "PNPM_HOME",
            "VOLTA_HOME",
            "PYENV_ROOT",
            "VIRTUAL_ENV",
            "DOTNET_ROOT",
            "SDKMAN_DIR",
            "PATHEXT",
            "COMSPEC",
            "SYSTEMROOT",
            "SYSTEMDRIVE",
            "WINDIR",
            "USERPROFILE",
            "USERNAME",
            "HOMEDRIVE",
            "HOMEPATH",
            "APPDATA",
            "LOCALAPPDATA",
            "PROGRAMDATA",
            "PROGRAMFILES");

    private Environments() {}

    /** For setup and verify commands, which run the agent's code but get no vendor's keys. */
    public static Map<String, String> forCommands(Map<String, String> owner, Path stateDirectory) {
        Map<String, String> allowed = select(owner, EVERYONE);
        // A bridge that is called from inside must find this state directory, which refuses it and logs the attempt.
        allowed.put("AGENT_BRIDGE_HOME", stateDirectory.toString());
        return allowed;
    }

    static Map<String, String> forAgent(
            Map<String, String> owner, Path stateDirectory, AgentDescriptor descriptor, Profile profile) {
        Map<String, String> allowed = forCommands(owner, stateDirectory);
        allowed.putAll(select(owner, descriptor.variables()));
        allowed.putAll(select(owner, profile.list("pass_env")));
        allowed.putAll(profile.table("env"));
        return Map.copyOf(allowed);
    }

    /** Ignores case, as proxy variables and Windows do. */
    private static Map<String, String> select(Map<String, String> environment, List<String> names) {
        Map<String, String> selected = new HashMap<>(environment);
        selected.keySet()
                .removeIf(variable -> names.stream()
                        .noneMatch(name -> name.endsWith("*")
                                ? variable.regionMatches(true, 0, name, 0, name.length() - 1)
                                : variable.equalsIgnoreCase(name)));
        return selected;
    }
}
