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

    private final Supplier<List<String>> ids = taskIds();
    private final Supplier<List<String>> grants = syntax.repeatedOption(
            "--grant",
            "GRANT",
            "One of the options that \"approvals\" lists. Repeatable. Default: every exact command and edit.");
    private final Supplier<Optional<String>> request =
            syntax.option("--request", "ID", "Answer this waiting request and no later one.");
    private final Supplier<Boolean> yes = yesFlag();
    private final Supplier<Boolean> remember = syntax.flag(
            "--remember",
            "Keep what is granted as rules, so that this repository never asks for it again. It does not work for an option marked (wide).");
    private final Supplier<Boolean> forRun =
            syntax.flag("--for-run", "Allow the waiting call now, and whenever this task makes it again.");
    private final Supplier<Boolean> continuing =
            syntax.flag("--continue", "Start from the first run's changes, in its conversation.");
    private final Supplier<Optional<String>> verify = syntax.option(
            "--verify",
            "COMMAND",
            "Verify with this command. An imported task's own command runs only if you repeat it here.");

    ApproveCommand() {
        super(
                "Re-run a refused task with a grant for that run only, or allow a waiting call.",
                "agent-bridge approve 4f2a --grant 'command:mvn -q test' --yes");
    }

    @Override
    ExitCode execute() throws InterruptedException {
        if (remember.get() && forRun.get()) {
            throw Stop.usage("--remember covers this run too; drop --for-run");
        }
        Batch batch = batchOf(ids.get(), request.get());
        List<Report> reports = batch.run(id -> ask(bridge().tasks().get(id), batch.isSeveral()));
        return report(reports, batch.joined(reports));
    }

    private Batch.Starting ask(Task task, boolean besideOthers) {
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
        if (pending != null && forRun.get()) {
            throw Stop.usage(
                    "--for-run answers a waiting call, and a re-run's grants last for its run anyway; drop it");
        }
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
                                    .map(grant -> SafeText.wordToPaste(grant.toString()))
                                    .collect(joining(" and "))
                            + (remember.get()
                                    ? ", and from now on allow each part of that, also alone, in this repository?"
                                    : "?"));
        }
        if (pending != null && apply.get() && task.request().isolation() == Isolation.NONE) {
            throw Stop.usage("this task runs in place, so there is nothing to apply; drop --apply");
        }
        Rerun rerun = rerun(given, agreedVerify);
        return () -> {
            Batch.Ending ending = start(
                    () -> bridge().approvals().submit(task.id(), rerun),
                    listener -> bridge().approvals().submit(task.id(), rerun, listener),
                    besideOthers);
            if (remember.get()) {
                bridge().rules().all().stream()
                        .filter(listed -> listed.rememberedFrom().equals(Optional.of(task.id())))
                        .forEach(listed -> terminal()
                                .note("Remembered: "
                                        + SafeText.line(listed.rule().toString())));
            }
            return ending;
        };
    }

    private Rerun rerun(List<Grant> given, Optional<String> agreedVerify) {
        Rerun rerun = given.isEmpty() ? Rerun.withDefaults() : Rerun.with(given);
        rerun = continuing.get() ? rerun.continuing() : rerun;
        rerun = remember.get() ? rerun.remembering() : rerun;
        rerun = waitForApproval.get().map(rerun::waitingForApproval).orElse(rerun);
        return agreedVerify.map(rerun::verifying).orElse(rerun);
    }

    private Batch.Starting allow(Task task, String requestId, List<Grant> given) {
        if (apply.get()
                || continuing.get()
                || verify.get().isPresent()
                || waitForApproval.get().isPresent()) {
            throw Stop.usage(
                    "a waiting call is allowed within its own run; drop --apply, --continue, --verify and --wait-for-approval");
        }
        HeldRequest.Scope scope = remember.get()
                ? HeldRequest.Scope.ALWAYS
                : forRun.get() ? HeldRequest.Scope.RUN : HeldRequest.Scope.ONCE;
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
            HeldRequest held = waiting.request().orElseThrow();
            if (yes.get() && given.isEmpty() && scope == HeldRequest.Scope.ONCE) {
                throw Stop.usage("name what to grant; the only option for " + TaskText.refusal(held.call())
                        + (held.option().isWide()
                                ? " is \"once\" (wide), which opens "
                                        + held.option().exposes()
                                : " is: " + text().commands.allow(task, held)));
            }
            if (scope != HeldRequest.Scope.ONCE) {
                confirm(
                        yes.get(),
                        text().card(task, waiting),
                        remember.get()
                                ? LivePrompt.remembered(held) + "Allow this always in this repository?"
                                : "Allow this for the whole run?");
            } else if (!yes.get()) {
                requireTerminal();
                terminal().note(text().card(task, waiting));
                scope = LivePrompt.scopeOf(terminal().ask(LivePrompt.question(held)), held)
                        .orElseThrow(Stop::declined);
            }
        }
        HeldRequest.Scope agreed = scope;
        return () -> {
            Task answered = unnamed && waiting == null
                    ? bridge().approvals().allow(task.id())
                    : bridge().approvals().allow(task.id(), requestId, agreed);
            Optional<HeldRequest> held = task.approval().flatMap(Approval::request);
            return () -> Report.done(
                    answered,
                    () -> "Allowed "
                            + held.map(call -> TaskText.refusal(call.call())).orElse("the call")
                            + held.filter(call -> agreed == HeldRequest.Scope.ALWAYS).stream()
                                    .flatMap(call -> call.rulesToRemember().stream())
                                    .map(rule -> "\nRemembered: " + SafeText.line(rule.toString()))
                                    .collect(joining())
                            + "\nTask " + Commands.shortId(task.id()) + " goes on.");
        };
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
