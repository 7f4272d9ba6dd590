package dev.agentbridge.internal.run;

import dev.agentbridge.internal.agent.Agents;
import dev.agentbridge.internal.agent.TaskRunContext;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.history.ChangeFeed;
import dev.agentbridge.internal.permission.held.HeldCalls;
import dev.agentbridge.internal.record.Outcome;
import dev.agentbridge.internal.record.OutputSanitizer;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.model.Durations;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.Launch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Watches one launch of an agent until it ends or has to be stopped, and puts what it produced on the task. Not thread-safe. */
final class AgentSession {
    private enum Ending {
        BY_ITSELF,
        CANCELED,
        TIMEOUT,
        IDLE,
        BUDGET
    }

    private final RunningTask task;
    private final TaskRunContext run;
    private final Config config;
    private final AgentProcess process;
    private final HeldCalls heldCalls;
    private final Agents agents;
    private final long tokensLeft;
    private final String agentName;
    private final OutputSanitizer sanitizer;
    private final Duration idleTimeout;
    private final List<Refusal> refusedInEarlierRounds;
    private AgentResult lastSaved = AgentResult.builder().build();

    AgentSession(
            RunningTask task, TaskRunContext run, Config config, AgentProcess process, Agents agents, long tokensLeft) {
        this.task = task;
        this.run = run;
        this.config = config;
        this.process = process;
        this.heldCalls = task.heldCalls();
        this.agents = agents;
        this.tokensLeft = tokensLeft;
        this.agentName = run.profile().name();
        this.sanitizer = OutputSanitizer.of(config);
        this.refusedInEarlierRounds =
                task.record().work().repair().isPresent() ? task.record().work().refusals() : List.of();
        this.idleTimeout =
                task.record().request().idleTimeout().orElse(config.limits().idleTimeout());
    }

    Outcome execute() {
        Launch launch = run.agent().adapter().launch(run);
        process.ruleWarnings().beforeLaunch();
        if (task.record().request().waitForApproval().isPresent()
                && !run.isSandboxed()
                && launch.input().isPresent()) {
            task.warn(agentName + " cannot hold a request, so what it is refused can be approved after the run");
        }
        if (run.effort().isPresent() && !run.agent().adapter().describe().setsEffort()) {
            task.warn(agentName + " has no setting for the reasoning effort, so that was not used");
        }
        if (task.checkCanceled()) {
            return Outcome.CANCELED;
        }
        process.start(launch);
        SessionTimers timers = new SessionTimers(run.timeout(), idleTimeout, run.directory());
        Ending ending;
        try {
            ending = watch(timers);
            task.setTimeSpent(run.taskTimeout().minus(timers.timeLeft()));
        } finally {
            process.stop();
            heldCalls.refuseOpenCalls();
        }
        AgentResult result = run.review(process.result());
        // An agent reports its totals last, so a run that was cut short has used more than it has said.
        boolean cutShort = ending != Ending.BY_ITSELF
                || (!process.isOver()
                        && result.failure()
                                .filter(failure -> failure.cause() == Failure.Cause.NO_OUTPUT)
                                .isPresent());
        task.change(sanitizer.recordResult(
                cutShort ? result.toBuilder().usage(result.usage().asPartial()).build() : result, otherRefusals()));
        process.ruleWarnings().afterRun(task.record().work().refusals(), sanitizer);
        Outcome outcome = judge(ending, result);
        run.conversationId()
                .filter(resumed -> result.conversationId()
                        .filter(actual -> !actual.equals(resumed))
                        .isPresent())
                .ifPresent(resumed ->
                        task.warn(agentName + " did not resume conversation " + resumed + " and started a new one"));
        return outcome;
    }

    private Ending watch(SessionTimers timers) {
        while (!process.hasExited() && !process.hasParserFailed()) {
            TaskRecord stored = task.readStored();
            if (task.isCanceled()) {
                return Ending.CANCELED;
            }
            long now = System.nanoTime();
            Optional<Duration> untilRequestExpires =
                    heldCalls.advance(stored.approval().held());
            AgentResult soFar = process.result();
            if (soFar.usage().totalTokens() > tokensLeft) {
                return Ending.BUDGET;
            }
            checkpoint(soFar);
            boolean over = process.isOver();
            timers.observe(now, untilRequestExpires.isPresent(), over);
            long sleep = untilRequestExpires
                    .map(Duration::toNanos)
                    .orElseGet(() -> timers.untilFirstLimit(now, process.lastOutput()));
            if (untilRequestExpires.isEmpty() && sleep <= 0) {
                return over ? Ending.BY_ITSELF : timers.isPastTimeout(now) ? Ending.TIMEOUT : Ending.IDLE;
            }
            try {
                task.wakeup().await(Duration.ofNanos(Math.min(sleep, ChangeFeed.LOOK_AGAIN.toNanos())));
            } catch (InterruptedException e) {
                task.cancel("the thread that ran it was interrupted");
            }
        }
        return Ending.BY_ITSELF;
    }

    /** Stores what is known so far, so that a crash loses none of it. */
    private void checkpoint(AgentResult soFar) {
        if (!soFar.equals(lastSaved) || heldCalls.takeUnsaved()) {
            lastSaved = soFar;
            task.change(sanitizer.recordResult(soFar, otherRefusals()));
            task.save();
        }
    }

    /** The refusals that this launch's result does not list. */
    private List<Refusal> otherRefusals() {
        return Stream.concat(refusedInEarlierRounds.stream(), heldCalls.notAllowed().stream())
                .toList();
    }

    private Outcome judge(Ending ending, AgentResult result) {
        Failure failure = result.failure().orElse(null);
        if (ending == Ending.CANCELED || (failure != null && task.isCanceled())) {
            return Outcome.CANCELED;
        }
        if (result.usage().totalTokens() > tokensLeft) {
            return Outcome.failed(
                    Failure.Cause.BUDGET,
                    "the task passed its budget of " + config.budget().tokensPerTask()
                            + " tokens; its work is kept, and budget.tokens_per_task sets the bound");
        }
        if (ending == Ending.TIMEOUT || ending == Ending.IDLE || result.timedOut()) {
            task.warn(
                    ending == Ending.IDLE
                            ? "stopped after " + Durations.format(idleTimeout) + " without output"
                            : "stopped at the timeout of " + Durations.format(run.taskTimeout()));
            return Outcome.TIMED_OUT;
        }
        if (failure == null) {
            return Outcome.COMPLETED;
        }
        if (failure.cause() == Failure.Cause.QUOTA) {
            agents.coolDown(agentName, result.retryAfter());
        }
        return Outcome.failed(explain(failure), result.isRetryable());
    }

    /** Adds what the parser could not know, such as the exit code. */
    private Failure explain(Failure failure) {
        String message = sanitizer.message(failure.message());
        int exitCode = process.exitCode().orElse(0);
        if (failure.cause() == Failure.Cause.NO_OUTPUT && exitCode != 0) {
            String said = process.lastErrorOutput();
            return new Failure(
                    Failure.Cause.AGENT_ERROR,
                    agentName + " exited with " + exitCode + " before it finished"
                            + (said.isEmpty() ? "" : ": " + said));
        }
        if (failure.cause() == Failure.Cause.NO_OUTPUT
                && !heldCalls.notAllowed().stream().allMatch(Refusal::isSuspected)) {
            return new Failure(Failure.Cause.REFUSED, "the agent stopped at a call that was not allowed");
        }
        if (failure.cause() == Failure.Cause.AUTH) {
            return new Failure(
                    failure.cause(),
                    message + "; sign in to " + run.profile().type() + ", or name its key in the profile's pass_env");
        }
        return new Failure(failure.cause(), message);
    }
}
