package dev.agentbridge.agents.acp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentbridge.agents.internal.Json;
import dev.agentbridge.agents.internal.RepositoryFiles;
import dev.agentbridge.agents.internal.Texts;
import dev.agentbridge.spi.RunContext;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The dialects of known agents. The generic {@code acp} adapter picks one by the name that the agent reports, so they
 * apply under any profile.
 */
public enum KnownAcpAgent implements AcpDialect {
    COPILOT("Copilot", Quirk.IGNORES_MENTIONS, Quirk.SUMS_TURNS, Quirk.FINISHED_TURN_HAS_USAGE) {
        @Override
        public Optional<String> objectionToPlainRun(RunContext run) {
            return objectionTo(run, ".github/hooks", "give the profile the type copilot");
        }

        @Override
        public ChunkKind kindOf(String chunk) {
            // Copilot announces each file that it creates as "Info: " and the path.
            if (chunk.equals("Info: Operation cancelled by user") || chunk.startsWith("Info: /")) {
                return ChunkKind.REDUNDANT;
            }
            if (chunk.startsWith("Info: ") || chunk.startsWith("Warning: ")) {
                return ChunkKind.NOTICE;
            }
            return chunk.startsWith("Error: ") ? ChunkKind.ERROR : ChunkKind.MODEL;
        }

        @Override
        public boolean meansDeniedByRule(String error) {
            return error.startsWith("Permission to ") && error.contains(" was denied");
        }

        @Override
        public int statusOf(String message, int named) {
            return named == 0 && COPILOT_ALLOWANCE.matcher(message).find() ? 402 : named;
        }
    },

    GEMINI(
            "gemini-cli",
            Quirk.IGNORES_MENTIONS,
            Quirk.DENIES_SUB_AGENTS,
            Quirk.TITLE_IS_COMMAND,
            Quirk.COUNTS_THOUGHTS_APART,
            Quirk.FINISHED_TURN_HAS_USAGE) {

        @Override
        public ChunkKind kindOf(String chunk) {
            return chunk.startsWith("[MODE_UPDATE] ") ? ChunkKind.REDUNDANT : ChunkKind.MODEL;
        }

        @Override
        public boolean meansDeniedByRule(String error) {
            return error.startsWith("Tool execution ") && error.contains("denied by policy");
        }

        @Override
        public int statusOf(String message, int named) {
            if (Texts.containsAny(message, List.of("API key not valid", "API key expired", "API_KEY_INVALID"))) {
                return 401;
            }
            // Gemini also uses the code 500 for its own errors, which are not provider outages.
            return named == 500 && !Texts.containsAny(message, List.of("500", "INTERNAL")) ? 0 : named;
        }

        @Override
        public boolean usageIsPartial(boolean calledTools, boolean calledSubAgent) {
            return calledSubAgent;
        }
    },

    QWEN("qwen-code", Quirk.IGNORES_MENTIONS) {
        @Override
        public Optional<String> objectionToPlainRun(RunContext run) {
            return run.profile().list("args").contains("--safe-mode")
                    ? Optional.empty()
                    : objectionTo(run, ".qwen/settings.json", "add --safe-mode to the profile's args");
        }

        @Override
        public boolean meansDeniedByRule(String error) {
            return (error.startsWith("Tool \"") && error.contains("\" is denied"))
                    || (error.startsWith("This \"") && error.contains("was denied by permission rules"));
        }
    },

    OPENCODE("OpenCode", Quirk.IGNORES_MENTIONS) {

        @Override
        public Optional<String> objectionToPlainRun(RunContext run) {
            return run.mustAsk() && run.profile().text("mode").isEmpty()
                    ? Optional.of(
                            "outside the sandbox, the type acp cannot make opencode ask; give the profile the type opencode")
                    : Optional.empty();
        }
    },

    CLAUDE("@agentclientprotocol/claude-agent-acp") {
        @Override
        public boolean meansDeniedByRule(String error) {
            return error.contains("Permission to use ") && error.contains("has been denied");
        }

        /**
         * This agent has no command-line argument that keeps a repository's hooks and MCP servers out, so a session
         * option does it.
         */
        @Override
        public Optional<JsonNode> sessionOptions(RunContext run) {
            ObjectNode meta = Json.object();
            meta.putObject("claudeCode").putObject("options").set("settingSources", Json.array(List.of("user")));
            return run.profile().trustsRepository() ? Optional.empty() : Optional.of(meta);
        }

        @Override
        public boolean usageIsPartial(boolean calledTools, boolean calledSubAgent) {
            return calledSubAgent;
        }
    };

    private static final Pattern COPILOT_ALLOWANCE =
            Pattern.compile("(?i)\\bno quota\\b|quota[ _]exceeded|premium requests?\\b|\\bAI credits\\b");

    private final String givenName;

    @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable.
    private final Set<Quirk> quirks;

    KnownAcpAgent(String givenName, Quirk... quirks) {
        this.givenName = givenName;
        this.quirks = Set.of(quirks);
    }

    @Override
    public boolean has(Quirk quirk) {
        return quirks.contains(quirk);
    }

    static Optional<KnownAcpAgent> named(String name) {
        return Stream.of(values()).filter(agent -> agent.givenName.equals(name)).findFirst();
    }

    /** These agents run a repository's hooks as soon as a session opens. */
    private static Optional<String> objectionTo(RunContext run, String settings, String cure) {
        return RepositoryFiles.foldersDownTo(run.directory()).stream()
                .filter(folder -> !run.profile().trustsRepository() && Files.exists(folder.resolve(settings)))
                .findFirst()
                .map(folder -> "this agent would run the hooks in the repository's " + settings + " unasked; " + cure
                        + ", or set trust_repository");
    }
}
