package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.Rerun;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Re-runs a task with a grant, or lets a held call run. */
@Command(
        description = "Re-run a refused task with a grant for that run only, or allow a waiting call.",
        footer = {"  agent-bridge approve 4f2a --grant 'command:mvn -q test' --yes"})
final class ApproveCommand extends RunningCommand {

    @Parameters(paramLabel = "ID", description = ID)
    String id = "";

    @Option(
            names = "--grant",
            paramLabel = "GRANT",
            description =
                    "One of the options that \"approvals\" lists. Repeatable. Default: every exact command and edit.")
    List<String> grants = new ArrayList<>();

    @Option(names = "--request", paramLabel = "ID", description = "Answer this waiting request and no later one.")
    @Nullable
    String request;

    @Option(
            names = {"-y", "--yes"},
            description = "Do not ask.")
    boolean yes;

    @Option(names = "--continue", description = "Start from the first run's changes, in its conversation.")
    boolean continuing;

    @Option(
            names = "--verify",
            paramLabel = "COMMAND",
            description = "Verify with this command. It is how an imported task's command is agreed to.")
    @Nullable
    String verify;

    @Override
    ExitCode execute() throws InterruptedException {
        Task task = bridge().tasks().get(id);
        List<Grant> given = grants.stream().map(Grant::parse).toList();
        boolean onlyOnce = given.stream().allMatch(Grant.ONCE::equals);
        if (request != null && !onlyOnce) {
            throw Stop.usage("a waiting request takes only --grant once; drop the other grants, or --request");
        }
        Optional<String> waiting =
                onlyOnce ? requestToAnswer(task, request, yes, bridge().approvals()::allow) : Optional.empty();
        if (waiting.isPresent()) {
            return allow(task, waiting.get(), given);
        }
        Approval pending = task.approval()
                .filter(approval -> approval.state() == Approval.State.PENDING)
                .orElse(null);
        if (pending != null && task.isImported()) {
            terminal().note(text().request(task.request()));
        }
        if (pending != null && !yes) {
            requireTerminal();
            terminal().note(text().card(task, pending));
            given = given.isEmpty() ? choose(pending) : given;
            verify = verify != null
                    ? verify
                    : ApplyCommand.agreedVerify(task, terminal()).orElse(null);
            confirm(
                    false,
                    "",
                    "Re-run with "
                            + given.stream()
                                    .map(grant -> SafeText.shellWord(grant.toString()))
                                    .collect(joining(" and "))
                            + "?");
        }
        if (pending != null && apply && task.request().isolation() == Isolation.NONE) {
            throw Stop.usage("this task runs in place, so there is nothing to apply; drop --apply");
        }
        Rerun granted = given.isEmpty() ? Rerun.withDefaults() : Rerun.with(given);
        Rerun started = continuing ? granted.continuing() : granted;
        Rerun rerun = verify == null ? started : started.verifying(verify);
        return runToEnd(listener -> bridge().approvals().submit(task.id(), rerun, listener));
    }

    private ExitCode allow(Task task, String requestId, List<Grant> given) {
        if (apply || continuing || verify != null) {
            throw Stop.usage("a waiting call is allowed within its own run; drop --apply, --continue and --verify");
        }
        if (yes && given.isEmpty()) {
            throw Stop.usage("name what to grant; the only option is: "
                    + task.approval()
                            .flatMap(approval -> text().commands.approve(task, approval))
                            .orElse("--grant once"));
        }
        Approval waiting = task.approval()
                .filter(approval -> approval.request()
                        .filter(held -> held.id().equals(requestId))
                        .isPresent())
                .orElse(null);
        if (waiting != null) {
            confirm(yes, text().card(task, waiting), "Allow this one call?");
        }
        Task answered = bridge().approvals().allow(task.id(), requestId);
        return print(
                answered::toJson,
                () -> "Allowed "
                        + task.approval()
                                .flatMap(Approval::request)
                                .map(held -> TaskText.refusal(held.call()))
                                .orElse("the call")
                        + "\nTask " + Commands.shortId(task.id()) + " goes on.");
    }

    private List<Grant> choose(Approval approval) {
        List<GrantOption> options = approval.options();
        if (options.isEmpty()) {
            throw Stop.usage("no grant can help here, so only dismiss is left");
        }
        String suggested = IntStream.range(0, options.size())
                .filter(i -> options.get(i).isSuggested())
                .mapToObj(i -> Integer.toString(i + 1))
                .collect(joining(" "));
        // Enter alone never gives a wide grant that nothing suggests.
        String picked = suggested.isEmpty() && !options.get(0).isWide() ? "1" : suggested;
        while (true) {
            String answer = terminal().ask("Which options? " + (picked.isEmpty() ? "" : "[" + picked + "] "));
            List<String> numbers = List.of((answer.isEmpty() ? picked : answer).split("[\\s,]+"));
            if (numbers.stream()
                    .allMatch(
                            number -> number.matches("[1-9]\\d{0,3}") && Integer.parseInt(number) <= options.size())) {
                return numbers.stream()
                        .map(number -> options.get(Integer.parseInt(number) - 1))
                        .map(option -> option.needsDirectory()
                                ? new Grant(Grant.DIR, terminal().ask("Which directory? "))
                                : option.grant())
                        .toList();
            }
            terminal().note("Give numbers from 1 to " + options.size() + ", or press Ctrl-C.");
        }
    }
}
