package dev.agentbridge.agents.testkit;

import static java.util.Objects.requireNonNull;

import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentAdapter;
import dev.agentbridge.spi.AgentChannel;
import dev.agentbridge.spi.AgentDescriptor;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.Launch;
import dev.agentbridge.spi.LineParser;
import dev.agentbridge.spi.RunContext;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * An agent of type {@code scripted} that follows a script, with no model, account or network. It is a real child
 * process, so it is supervised like any other. It is refused each command that no grant or rule allows and then stops, or
 * holds the request if the task waits for approval. Thread-safe.
 *
 * <pre>{@code
 * Script script = Script.start().write("NOTES.md", "hi\n").run("make test").answer("Done.");
 * AgentBridge bridge = AgentBridge.builder().stateDirectory(temp).adapter(ScriptedAgent.following(script)).open();
 * }</pre>
 */
public final class ScriptedAgent implements AgentAdapter {
    // macOS has had C.UTF-8 only since its version 15.
    private static final String UTF8_LOCALE =
            System.getProperty("os.name", "").matches("Linux|Windows.*") ? "C.UTF-8" : "en_US.UTF-8";
    private static final Usage PER_STEP = Usage.of(100, 20);
    private static final AgentDescriptor DESCRIPTOR = AgentDescriptor.builder("scripted")
            .hasPosixShell(true)
            .executable(Path.of(System.getProperty("java.home"), "bin", "java").toString())
            .grantKinds(List.of(Grant.COMMAND))
            .build();

    private final Function<RunContext, Script> scripts;

    private ScriptedAgent(Function<RunContext, Script> scripts) {
        this.scripts = scripts;
    }

    /** An agent that follows the same script in every run. */
    public static ScriptedAgent following(Script script) {
        return new ScriptedAgent(run -> script);
    }

    /** An agent whose script depends on the run, such as on its prompt or profile. The function may run on any thread. */
    public static ScriptedAgent choosing(Function<RunContext, Script> scripts) {
        return new ScriptedAgent(requireNonNull(scripts));
    }

    @Override
    public AgentDescriptor describe() {
        return DESCRIPTOR;
    }

    @Override
    public Launch launch(RunContext run) {
        List<String> arguments = new ArrayList<>(List.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-cp",
                classPath(),
                ScriptedProcess.class.getName()));
        run.granted(Grant.COMMAND).forEach(command -> arguments.add(ScriptedProcess.grant(command)));
        Script script = scripts.apply(run);
        return Launch.dialogue(arguments, channel -> {
                    channel.send(ScriptedProcess.line("PROMPT", run.prompt(), ""));
                    script.steps.forEach(step ->
                            channel.send(ScriptedProcess.line(step.kind().name(), step.subject(), step.content())));
                    channel.send("");
                    return new Reader(channel);
                })
                // In any other locale a JVM corrupts file names that are not ASCII.
                .withVariables(Map.of("LC_ALL", UTF8_LOCALE));
    }

    /** It writes without asking, and uses no other tool. */
    @Override
    public List<Rule> rulesNotHonoured(RunContext run) {
        return run.rules().stream()
                .filter(rule -> rule.isDeny() && rule.pattern().kind().equals(Grant.EDIT))
                .toList();
    }

    @Override
    public List<GrantOption> offer(RunContext run, List<Refusal> refusals) {
        return refusals.stream()
                .map(refusal -> GrantOption.of(Grant.command(refusal.target()), "exactly this command")
                        .withSuggested(true))
                .toList();
    }

    private static String classPath() {
        try {
            return Path.of(ScriptedProcess.class
                            .getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .toURI())
                    .toString();
        } catch (URISyntaxException e) {
            throw new IllegalStateException("the test kit is not in a plain jar or directory", e);
        }
    }

    private static final class Reader extends LineParser {
        private final AgentChannel channel;
        private final AgentResult.Builder result = AgentResult.builder();
        private Usage usage = Usage.NONE;
        private boolean over;

        Reader(AgentChannel channel) {
            this.channel = channel;
        }

        @Override
        protected void onStdout(Line line) {
            List<String> words = ScriptedProcess.words(line.text());
            String subject = words.get(1);
            switch (words.get(0)) {
                case "started" -> result.conversationId(subject);
                case "wrote" -> step(new TaskEvent.FileChange(subject));
                case "ran" -> step(new TaskEvent.Command(subject));
                case "asks" ->
                    channel.hold(
                            Refusal.of(Refusal.COMMAND, subject),
                            List.of(Grant.command(subject)),
                            subject,
                            GrantOption.of(Grant.ONCE, "this one command").withSuggested(true),
                            answer -> channel.send(Boolean.toString(answer.isAllowed())));
                case "failed" -> {
                    result.failure(new Failure(
                            Stream.of(Failure.Cause.values())
                                    .filter(cause -> cause.name().equals(subject))
                                    .findFirst()
                                    .orElse(Failure.Cause.AGENT_ERROR),
                            "the script failed on purpose"));
                    over = true;
                }
                case "answered" -> {
                    result.answer(subject).finished(true);
                    step(new TaskEvent.Message(subject));
                    over = true;
                }
                default -> {}
            }
        }

        @Override
        public boolean isOver() {
            return over;
        }

        @Override
        public AgentResult result() {
            return result.usage(usage).build();
        }

        private void step(TaskEvent event) {
            usage = usage.plus(PER_STEP);
            channel.emit(event);
            channel.emit(new TaskEvent.UsageReport(usage));
        }
    }
}
