package dev.agentbridge.agents.opencode;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentbridge.agents.testkit.SampleRun;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OpenCodeAdapterTest {
    private static final String OWNER =
            "{\"permission\":{\"bash\":{\"*\":\"deny\",\"git *\":\"ask\",\"git push *\":\"deny\"}}}";

    private final OpenCodeAdapter adapter = new OpenCodeAdapter();
    private SampleRun run =
            SampleRun.builder(adapter, Path.of("/nowhere")).offline().build();

    @Test
    void aWholePermissionRestatesTheOwnersRulesInTheirOrder() {
        useTheOwnersRules();
        run = run.toBuilder().grants(List.of(Grant.parse("permission:bash"))).build();

        assertThat(content())
                .contains(
                        "\"build\":{\"permission\":{\"bash\":{\"*\":\"deny\",\"git *\":\"allow\",\"git push *\":\"deny\"}}}");
    }

    @Test
    void aDenyThatCameAfterTheRefusalStillWins() {
        useTheOwnersRules();
        run = run.toBuilder().grants(List.of(Grant.command("git push"))).build();

        assertThatThrownBy(this::content).hasMessageContaining("no grant overrides a deny");
        assertThat(offers("git push")).containsExactly("permission:bash", "auto");
    }

    @Test
    void aCommandWithNoExactGrantHasOnlyWideOptionsAndNoSuggestion() {
        useTheOwnersRules();

        assertThat(adapter.offer(run, List.of(Refusal.of(Refusal.COMMAND, "grep x --include=*.java"))))
                .noneMatch(GrantOption::isSuggested)
                .extracting(GrantOption::toString)
                .containsExactly("permission:bash (wide)", "auto (wide)");
    }

    @ParameterizedTest
    @CsvSource({
        "bash,true",
        "task,true",
        "external_directory,true",
        "myserver_exec,true",
        "edit,false",
        "webfetch,false"
    })
    void aWholePermissionIsWideUnlessItIsKnownToBeBounded(String permission, boolean wide) {
        useTheOwnersRules();

        assertThat(adapter.offer(run, List.of(Refusal.of(Refusal.TOOL, "a call").withNeed(permission, List.of()))))
                .first()
                .returns(new Grant("permission", permission), GrantOption::grant)
                .returns(wide, GrantOption::isWide)
                .returns(!wide, GrantOption::isSuggested);
    }

    @Test
    void unreadableRulesLeaveOnlyWhatCannotLoosenThem() {
        assertThat(offers("make")).containsExactly("command:make", "auto");

        run = run.toBuilder().imported(true).build();
        assertThat(offers("make")).containsExactly("auto");

        run = run.toBuilder().grants(List.of(Grant.parse("permission:bash"))).build();
        assertThatThrownBy(this::content).hasMessageContaining("rules could not be read");
    }

    @ParameterizedTest
    @ValueSource(strings = {"[1]", "nonsense", "\"text\"", "{\"agent\":3}"})
    void aGrantIsRefusedWhenTheProfilesContentCannotTakeIt(String own) {
        run = run.toBuilder()
                .environment(Map.of(GrantConfig.VARIABLE, own))
                .grants(List.of(Grant.command("make")))
                .build();

        assertThatThrownBy(this::content).hasMessageContaining(GrantConfig.VARIABLE);
    }

    @Test
    void theProfilesOwnPlaceholdersStayLiveAndAGrantsDoNot() {
        run = run.toBuilder()
                .environment(Map.of(GrantConfig.VARIABLE, "{\"model\":\"{env:MODEL}\",}"))
                .grants(List.of(Grant.command("echo {env:KEY}")))
                .build();

        assertThat(content()).contains("\"{env:MODEL}\"", "echo \\u007benv:KEY}");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            quoteCharacter = '^',
            value = {
                "make && git status | wc -l#make,git status,wc -l",
                "cd a; echo 'x; y' 2>&1#echo 'x; y' 2>&1",
                "echo $(date)#",
                "ls *.txt#",
                "(make)#",
                "echo a\\ b#"
            })
    void aHeldCommandIsOfferedPartByPartOrNotAtAll(String command, String parts) {
        assertThat(offers(command).stream()
                        .filter(grant -> grant.startsWith("command:"))
                        .map(grant -> grant.substring("command:".length()))
                        .collect(joining(",")))
                .isEqualTo(parts == null ? "" : parts);
    }

    @Test
    void theLocalPortGetsAFreshPasswordEveryRun() {
        run = run.toBuilder().holdsRequests(true).build();

        assertThat(adapter.launch(run).variables().get("OPENCODE_SERVER_PASSWORD"))
                .hasSizeGreaterThan(30)
                .isNotEqualTo(adapter.launch(run).variables().get("OPENCODE_SERVER_PASSWORD"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                ".opencode/plugin/a.ts|x",
                "opencode.json|{\"plugin\":[\"./a.js\"]}",
                ".opencode/opencode.jsonc|{\"plugins\":[\"a\"],}",
                "opencode.json|{unreadable"
            })
    void version1IsNotStartedWhereItWouldRunAnUntrustedPlugin(String file, String content, @TempDir Path directory)
            throws IOException {
        SampleRun there = SampleRun.builder(adapter, directory).offline().build();
        Files.createDirectories(there.directory().resolve(file).getParent());
        Files.writeString(there.directory().resolve(file), content);
        assertThatThrownBy(() -> adapter.launch(there)).hasMessageContaining("own plugins");

        SampleRun trusted = there.toBuilder()
                .profile(there.profile().with("trust_repository", true))
                .build();
        assertThat(adapter.launch(trusted).variables()).isEmpty();
    }

    @Test
    void aPartThatWasGrantedIsNotReportedAsRefusedAgain() {
        run = run.toBuilder().grants(List.of(Grant.command("touch one"))).build();

        assertThat(offers("touch one && touch two")).containsExactly("command:touch two", "auto");
        assertThat(offers("touch one")).as("the sign that it did not help").contains("command:touch one");
    }

    @Test
    void aRunThatMustAskKeepsDeniesAndNamedAllowsAndNoBlanket() {
        String owner = """
                {"mcp": {"notes": {}}, "permission": {"*": "allow", "bash": {"make": "allow", "rm *": "deny"}, "notes_drop": "deny"}}""";
        run = run.toBuilder()
                .mustAsk(true)
                .queries((arguments, variables) -> new AgentContext.Reply(0, owner, ""))
                .build();

        assertThat(content().replace('"', '\''))
                .contains(
                        "'build':{'permission':{'bash':{'*':'ask','make':'allow','rm *':'deny'},"
                                + "'webfetch *':{'*':'ask'},",
                        "'external_directory *':{'*':'ask'",
                        "'notes_* *':{'*':'ask'},'notes_drop *':{'*':'deny'}}")
                .doesNotContain("edit");
        assertThat(adapter.offer(run, List.of(Refusal.of(Refusal.EDIT, "/elsewhere/file"))))
                .extracting(GrantOption::toString)
                .containsExactly("permission:external_directory (wide)", "auto (wide)");
    }

    @Test
    void whatTheProfileAllowsStaysAllowedInARunThatMustAsk() {
        useTheOwnersRules();
        Profile profile = run.profile();
        run = run.toBuilder()
                .mustAsk(true)
                .profile(profile.with("auto_approve", true))
                .build();
        assertThat(content()).isNull();

        run = run.toBuilder()
                .profile(profile.with("env", Map.of(GrantConfig.VARIABLE, "{\"permission\":{\"bash\":\"allow\"}}")))
                .build();
        assertThat(content()).contains("webfetch").doesNotContain("bash");
    }

    @Test
    void aRunThatMustAskDoesNotStartWithoutTheOwnersRules() {
        run = run.toBuilder().mustAsk(true).build();

        assertThatThrownBy(this::content).hasMessageContaining("rules could not be read");
    }

    private void useTheOwnersRules() {
        run = run.toBuilder()
                .queries((arguments, variables) -> new AgentContext.Reply(0, OWNER, ""))
                .build();
    }

    private String content() {
        return adapter.launch(run).variables().get(GrantConfig.VARIABLE);
    }

    private List<String> offers(String command) {
        return adapter.offer(run, List.of(Refusal.of(Refusal.COMMAND, command))).stream()
                .map(option -> option.grant().toString())
                .toList();
    }
}
