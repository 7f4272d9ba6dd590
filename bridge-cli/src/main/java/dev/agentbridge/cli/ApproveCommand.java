package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.Rerun;
import dev.agentbridge.model.Approval;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.HeldRequest;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.Task;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Re-runs a task with a grant, or lets a held call run. */
final class ApproveCommand extends RunningCommand {

    private final Supplier<String> id = taskId();
    private final Supplier<List<String>> grants = syntax.repeatedOption(
            "--grant",
            "GRANT",
            "One of the options that \"approvals\" lists. Repeatable. Default: every exact command and edit.");
    private final Supplier<Optional<String>> request =
            syntax.option("--request", "ID", "Answer this waiting request and no later one.");
    private final Supplier<Boolean> yes = yesFlag();
    private final Supplier<Boolean> continuing =
            syntax.flag("--continue", "Start from the first run's changes, in its conversation.");
    private final Supplier<Optional<String>> verify = syntax.option(
            "--verify", "COMMAND", "Verify with this command. It is how an imported task's command is agreed to.");

    ApproveCommand() {
        super(
                "Re-run a refused task with a grant for that run only, or allow a waiting call.",
                "agent-bridge approve 4f2a --grant 'command:mvn -q test' --yes");
    }

    @Override
    ExitCode execute() throws InterruptedException {
        Task task = bridge().tasks().get(id.get());
        List<Grant> given = grants.get().stream().map(Grant::parse).toList();
        boolean onlyOnce = given.stream().allMatch(Grant.ONCE::equals);
        if (request.get().isPresent() && !onlyOnce) {
            throw Stop.usage("a waiting request takes only --grant once; drop the other grants, or --request");
        }
        Optional<String> waiting = onlyOnce ? requestToAnswer(task, request.get()) : Optional.empty();
        if (waiting.isPresent()) {
            return allow(task, waiting.get(), given);
        }
        Approval pending = task.approval()
                .filter(approval -> approval.state() == Approval.State.PENDING)
                .orElse(null);
        if (pending != null && task.isImported()) {
            terminal().note(text().request(task.request()));
        }
        Optional<String> agreedVerify = verify.get();
        if (pending != null && !yes.get()) {
            requireTerminal();
            terminal().note(text().card(task, pending));
            given = given.isEmpty() ? choose(pending) : given;
            agreedVerify = agreedVerify.or(() -> ApplyCommand.agreedVerify(task, terminal()));
            confirm(
                    false,
                    "",
                    "Re-run with "
                            + given.stream()
                                    .map(grant -> SafeText.shellWord(grant.toString()))
                                    .collect(joining(" and "))
                            + "?");
        }
        if (pending != null && apply.get() && task.request().isolation() == Isolation.NONE) {
            throw Stop.usage("this task runs in place, so there is nothing to apply; drop --apply");
        }
        Rerun granted = given.isEmpty() ? Rerun.withDefaults() : Rerun.with(given);
        Rerun started = continuing.get() ? granted.continuing() : granted;
        Rerun rerun = agreedVerify.map(started::verifying).orElse(started);
        return runToEnd(listener -> bridge().approvals().submit(task.id(), rerun, listener));
    }

    private ExitCode allow(Task task, String requestId, List<Grant> given) {
        if (apply.get() || continuing.get() || verify.get().isPresent()) {
            throw Stop.usage("a waiting call is allowed within its own run; drop --apply, --continue and --verify");
        }

        // An owner who neither names the request nor is asked about it may not have seen it, which the queue judges.
        boolean unnamed = yes.get() && request.get().isEmpty();
        Approval waiting = task.approval()
                .filter(approval -> !unnamed || bridge().approvals().wasShown(task))
                .filter(approval -> approval.request()
                        .filter(held -> held.id().equals(requestId))
                        .isPresent())
                .orElse(null);
        // With no such request, or one that was not shown, the queue refuses the answer below, and logs the attempt.
        if (waiting != null) {
            if (yes.get() && given.isEmpty()) {
                HeldRequest held = waiting.request().orElseThrow();
                throw Stop.usage("name what to grant; the only option for " + TaskText.refusal(held.call())
                        + (held.option().isWide()
                                ? " is once (wide), which opens "
                                        + held.option().exposes()
                                : " is: " + text().commands.allow(task, held)));
            }
            confirm(yes.get(), text().card(task, waiting), "Allow this one call?");
        }
        Task answered = unnamed
                ? bridge().approvals().allow(task.id())
                : bridge().approvals().allow(task.id(), requestId);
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
        // Enter alone never gives a wide grant.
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
