package dev.agentbridge.cli.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentbridge.agents.claude.ClaudeAdapter;
import dev.agentbridge.agents.internal.RecordingChannel;
import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.OutputParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the adapter against the types that the Agent SDK publishes for the pinned Claude Code. */
@Tag("real-agents")
class ClaudeTypesIT {
    /** Requests that a host sends to Claude Code, and never gets from it. The types list both directions together. */
    private static final Set<String> SENT_BY_THE_HOST = words("""
            apply_flag_settings background_tasks cancel_async_message file_suggestions get_binary_version
            get_context_usage get_hooks_listing get_session_cost get_settings get_task_output get_usage initialize
            interrupt list_models list_permission_rules mcp_call mcp_read_resource mcp_reconnect mcp_set_servers
            mcp_status mcp_toggle read_file register_repo_root reload_output_styles reload_plugins reload_skills
            rename_session rewind_files seed_read_state set_color set_has_subscribers set_max_thinking_tokens set_model
            set_permission_mode stop_task update_settings""");

    private static final Set<String> EVENTS_READ = words("""
            assistant user result rate_limit_event control_request control_cancel_request init api_retry status
            informational model_refusal_fallback model_refusal_no_fallback plugin_install task_notification
            session_state_changed permission_denied session_writes_lost""");

    /** Progress, or features that the bridge never turns on. */
    private static final Set<String> EVENTS_IGNORED = words("""
            stream_event compact_boundary control_request_progress local_command_output hook_started hook_progress
            hook_response tool_progress auth_status task_started task_updated task_progress background_tasks_changed
            thinking_tokens worker_shutting_down commands_changed notification files_persisted tool_use_summary
            memory_recall elicitation_complete prompt_suggestion mirror_error conversation_reset active_goal
            control_response keep_alive""");

    private static final String UNKNOWN = "the bridge does not know";

    private static String types;

    @TempDir
    Path directory;

    private RecordingChannel channel;

    @BeforeAll
    static void readTypes() throws IOException {
        Path sdk = Path.of(
                System.getProperty("agents.dir"), "claude-sdk-0.3.358", "node_modules/@anthropic-ai/claude-agent-sdk");
        assertThat(new ObjectMapper()
                        .readTree(sdk.resolve("package.json").toFile())
                        .path("claudeCodeVersion")
                        .asText())
                .isEqualTo(RealAgent.CLAUDE.version);
        types = Files.readString(sdk.resolve("sdk.d.ts")).replaceAll("(?s)/\\*\\*.*?\\*/", "");
    }

    @Test
    void everyRequestFromClaudeCodeIsHeldOrAnsweredOnPurpose() {
        List<String> requests = members("SDKControlRequestInner")
                .flatMap(type -> values(type, "subtype").stream())
                .filter(subtype -> !SENT_BY_THE_HOST.contains(subtype))
                .toList();

        assertThat(requests).contains("can_use_tool", "elicitation").allSatisfy(subtype -> {
            request(subtype);
            assertThat(channel.held.size() + channel.sent.size()).as(subtype).isEqualTo(1);
            assertThat(channel.events.toString()).as(subtype).doesNotContain(UNKNOWN);
        });
    }

    @Test
    void anUnknownRequestGetsAnErrorAndAWarning() {
        request("from_the_future");

        assertThat(channel.sent).singleElement().asString().contains("\"error\"");
        assertThat(channel.events.toString()).contains(UNKNOWN);
    }

    @Test
    void everyEventIsReadOrIgnoredOnPurpose() {
        List<String> events = members("StdoutMessage")
                .flatMap(type -> values(type, values(type, "type").contains("system") ? "subtype" : "type").stream())
                .toList();

        assertThat(events).containsAll(EVENTS_READ);
        assertThat(events).filteredOn(event -> !EVENTS_READ.contains(event)).isSubsetOf(EVENTS_IGNORED);
    }

    @Test
    void everyEarlyEndIsAFailureWithAnExplanation() {
        assertThat(literals(definition("TerminalReason")))
                .filteredOn(reason -> !reason.equals("completed"))
                .isNotEmpty()
                .allSatisfy(reason -> assertThat(read(result("success", reason.equals("api_error"), reason))
                                .failure())
                        .as(reason)
                        .hasValueSatisfying(
                                failure -> assertThat(failure.message()).doesNotContain(UNKNOWN)));
        assertThat(values("SDKResultError", "subtype"))
                .isNotEmpty()
                .allSatisfy(subtype -> assertThat(
                                read(result(subtype, false, "completed")).failure())
                        .as(subtype)
                        .isPresent());
    }

    @Test
    void anEndingThatIsNotUnderstoodIsNoSuccess() {
        String complete = result("success", false, "completed");

        assertThat(read(complete).failure()).isEmpty();
        assertThat(read(result("success", false, "from_the_future"))
                        .failure()
                        .orElseThrow()
                        .message())
                .contains(UNKNOWN);
        assertThat(read(result("from_the_future", false, "completed")).failure())
                .isPresent();
        assertThat(read("{'type':'system','subtype':'session_state_changed','state':'running'}", complete)
                        .failure())
                .as("an exit while work is still under way")
                .isPresent();
    }

    @Test
    void everyApiErrorHasItsCause() {
        Map<String, List<String>> errorsByCause = new HashMap<>();
        for (String error : literals(definition("SDKAssistantMessageError"))) {
            AgentResult result =
                    read("{'type':'assistant','error':'" + error + "'}", result("success", true, "api_error"));
            errorsByCause
                    .computeIfAbsent(
                            result.failure().orElseThrow().cause() + (result.isRetryable() ? ", retryable" : ""),
                            cause -> new ArrayList<>())
                    .add(error);
        }

        assertThat(errorsByCause)
                .isEqualTo(Map.of(
                        "AUTH",
                                List.of(
                                        "authentication_failed",
                                        "oauth_org_not_allowed",
                                        "account_on_hold",
                                        "verification_required",
                                        "cloud_credential_error"),
                        "QUOTA", List.of("billing_error"),
                        "QUOTA, retryable", List.of("rate_limit"),
                        "AGENT_ERROR, retryable", List.of("overloaded", "server_error"),
                        "AGENT_ERROR", List.of("invalid_request", "model_not_found", "unknown", "max_output_tokens")));
    }

    private void request(String subtype) {
        read("{'type':'control_request','request_id':'r','request':{'subtype':'" + subtype + "'}}");
    }

    private static String result(String subtype, boolean isError, String reason) {
        return "{'type':'result','subtype':'%s','is_error':%s,'terminal_reason':'%s','result':'Text.'}"
                .formatted(subtype, isError, reason);
    }

    /** Has a live run's parser read JSON that is written with single quotes. */
    private AgentResult read(String... lines) {
        SampleRun run = SampleRun.builder(new ClaudeAdapter(), directory)
                .offline()
                .holdsRequests(true)
                .build();
        channel = new RecordingChannel();
        OutputParser parser = new ClaudeAdapter().launch(run).newParser(channel);
        channel.sent.clear();
        byte[] bytes = (String.join("\n", lines) + "\n").replace('\'', '"').getBytes(UTF_8);
        parser.stdout(bytes, 0, bytes.length);
        return parser.result();
    }

    private static String definition(String type) {
        Matcher found = Pattern.compile("(?s)declare type " + type + " = (\\{.*?\n\\}|[^;]*);")
                .matcher(types);
        assertThat(found.find()).as("the type %s", type).isTrue();
        return found.group(1);
    }

    /** The object types in a union, at any depth. */
    private static Stream<String> members(String type) {
        String definition = definition(type);
        return definition.startsWith("{")
                ? Stream.of(type)
                : Stream.of(definition.replace("coreTypes.", "").split(" \\| ")).flatMap(ClaudeTypesIT::members);
    }

    private static List<String> values(String type, String field) {
        Matcher found = Pattern.compile("(?m)^ {4}" + field + ": ('.*);").matcher(definition(type));
        assertThat(found.find()).as("%s of %s", field, type).isTrue();
        return literals(found.group(1));
    }

    private static List<String> literals(String union) {
        return List.of(union.replace("'", "").split(" \\| "));
    }

    private static Set<String> words(String text) {
        return Set.of(text.split("\\s+"));
    }
}
