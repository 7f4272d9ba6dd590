package dev.agentbridge.internal.agent;

import dev.agentbridge.model.Profile;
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
            "MISE_DATA_DIR",
            "MISE_CONFIG_DIR",
            "MISE_CACHE_DIR",
            "MISE_STATE_DIR",
            "MISE_GLOBAL_CONFIG_FILE",
            "MISE_TRUSTED_CONFIG_PATHS",
            "MISE_ENV",
            "ASDF_DIR",
            "ASDF_DATA_DIR",
            "ASDF_CONFIG_FILE",
            "CI",
            "MAVEN_OPTS",
            "MAVEN_ARGS",
            "MAVEN_USER_HOME",
            "JAVA_TOOL_OPTIONS",
            "JDK_JAVA_OPTIONS",
            "GRADLE_OPTS",
            // Registries and proxies are named one by one, since the same prefixes also hold these tools' tokens.
            "NPM_CONFIG_REGISTRY",
            "NPM_CONFIG_@*",
            "NPM_CONFIG_PROXY",
            "NPM_CONFIG_HTTP_PROXY",
            "NPM_CONFIG_HTTPS_PROXY",
            "NPM_CONFIG_NOPROXY",
            "NPM_CONFIG_CAFILE",
            "NPM_CONFIG_STRICT_SSL",
            "NPM_CONFIG_USERCONFIG",
            "NPM_CONFIG_GLOBALCONFIG",
            "NPM_CONFIG_CACHE",
            "NPM_CONFIG_PREFIX",
            "YARN_REGISTRY",
            "YARN_NPM_REGISTRY_SERVER",
            "COREPACK_NPM_REGISTRY",
            "PIP_INDEX_URL",
            "PIP_EXTRA_INDEX_URL",
            "PIP_TRUSTED_HOST",
            "PIP_PROXY",
            "PIP_CERT",
            "PIP_CONFIG_FILE",
            "PIP_CACHE_DIR",
            "UV_INDEX_URL",
            "UV_DEFAULT_INDEX",
            "GOPROXY",
            "GONOPROXY",
            "GOPRIVATE",
            "GOSUMDB",
            "GONOSUMDB",
            "GOINSECURE",
            "GOFLAGS",
            "GOMODCACHE",
            "GOCACHE",
            "GOTOOLCHAIN",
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
            "PROGRAMFILES",
            "PROGRAMFILES(X86)",
            "PROGRAMW6432",
            "PSMODULEPATH",
            "OS",
            "NUMBER_OF_PROCESSORS",
            "PROCESSOR_ARCHITECTURE");

    /** An agent may keep its login in the keyring, which it reaches through the session bus. */
    private static final List<String> AGENTS_ONLY = List.of("DBUS_SESSION_BUS_ADDRESS");

    private Environments() {}

    /**
     * For setup and verify commands, which run the agent's code but get no vendor's keys.
     *
     * @param passed the further names that the owner passes to every process
     */
    public static Map<String, String> forCommands(Map<String, String> owner, Path stateDirectory, List<String> passed) {
        Map<String, String> allowed = select(owner, EVERYONE);
        allowed.putAll(select(owner, passed));
        // A bridge that is called from inside must find this state directory, which refuses it and logs the attempt.
        allowed.put("AGENT_BRIDGE_HOME", stateDirectory.toString());
        return allowed;
    }

    static Map<String, String> forAgent(
            Map<String, String> owner,
            Path stateDirectory,
            List<String> passed,
            List<String> variables,
            Profile profile) {
        Map<String, String> allowed = forCommands(owner, stateDirectory, passed);
        allowed.putAll(select(owner, AGENTS_ONLY));
        allowed.putAll(select(owner, variables));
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
