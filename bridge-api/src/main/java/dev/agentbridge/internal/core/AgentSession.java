package dev.agentbridge.internal.core;

import dev.agentbridge.internal.agent.AgentRun;
import dev.agentbridge.internal.config.Config;
import dev.agentbridge.internal.store.TaskRecord;
import dev.agentbridge.model.Durations;
import dev.agentbridge.model.Failure;
import dev.agentbridge.model.TaskStatus;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.Launch;
import java.time.Duration;
import java.util.Optional;

/** Watches one launch of an agent until it ends or has to be stopped, and puts the result on the task. */
final class AgentSession {
    private static final Duration GRACE_AFTER_LAST_WORD = Duration.ofSeconds(5);

    private enum Ending {
        BY_ITSELF,
        CANCELED,
        TIMEOUT,
        IDLE,
        BUDGET
    }

    private final Host host;
    private final Config config;
    private final Progress progress;
    private final TaskRecord task;
    private final AgentRun run;
    private final Findings findings;
    private final Duration idleTimeout;
    private final long tokensLeft;
    private final HeldCalls heldCalls;
    private long filesKeepBusyUntil = System.nanoTime();
    private AgentResult lastSaved = AgentResult.builder().build();

    AgentSession(Host host, Config config, Progress progress, AgentRun run, HeldCalls.Handler handler) {
        this.host = host;
        this.config = config;
        this.progress = progress;
        this.task = progress.task;
        this.run = run;
        this.findings = Findings.of(config);
        this.idleTimeout = task.request.idleTimeout().orElse(config.limits().idleTimeout());
        this.tokensLeft = config.budget().tokensPerTask() - task.usage().totalTokens();
        this.heldCalls = new HeldCalls(host, progress, findings, handler);
    }

    void execute() {
        Launch launch = run.agent().adapter().launch(run);
        if (run.holdsRequests() && launch.input().isPresent()) {
            progress.warn(task.agent + " cannot hold a request, so what it is refused can be approved after the run");
        }
        if (progress.lookForCancel()) {
            task.end(TaskStatus.CANCELED, null);
            return;
        }
        AgentProcess process = new AgentProcess(host, config, progress, heldCalls, tokensLeft);
        process.start(run, launch);
        Ending ending;
        try {
            ending = watch(process);
        } finally {
            process.stop();
            heldCalls.close();
        }
        AgentResult result = Endings.review(run, process.result());
        findings.record(task, result, heldCalls.notAllowed());
        // An agent reports its totals last, so a run that was cut short has used more than it has said.
        boolean cutShort = ending != Ending.BY_ITSELF
                || (!process.isOver()
                        && result.failure()
                                .filter(failure -> failure.cause() == Failure.Cause.NO_OUTPUT)
                                .isPresent());
        task.attemptUsage = cutShort ? task.attemptUsage.asPartial() : task.attemptUsage;
        judge(ending, result, process);
        run.conversationId()
                .filter(resumed -> result.conversationId()
                        .filter(actual -> !actual.equals(resumed))
                        .isPresent())
                .ifPresent(resumed -> progress.warn(
                        task.agent + " did not resume conversation " + resumed + " and started a new one"));
    }

    private Ending watch(AgentProcess process) {
        long pausedFor = 0;
        long lastWaited = System.nanoTime();
        long started = lastWaited;
        long overSince = 0;
        boolean wasOver = false;
        boolean waiting = false;
        while (!process.hasExited() && !process.isUnread()) {
            TaskRecord stored = progress.refresh();
            if (progress.isCanceled()) {
                return Ending.CANCELED;
            }
            long now = System.nanoTime();
            if (waiting) {
                pausedFor += now - lastWaited;
                lastWaited = now;
            }
            Optional<Duration> untilExpiry = heldCalls.advance(stored.held);
            if (untilExpiry.isPresent() && !waiting) {
                lastWaited = now;
            }
            waiting = untilExpiry.isPresent();

            AgentResult soFar = process.result();
            if (soFar.usage().totalTokens() > tokensLeft) {
                return Ending.BUDGET;
            }
            checkpoint(soFar);

            boolean over = process.isOver();
            overSince = over && wasOver ? overSince : now;
            wasOver = over;
            long untilTimeout = run.timeout().toNanos() - (now - started - pausedFor);
            long untilIdle = idleTimeout.toNanos() - Math.min(now - process.lastOutput(), now - lastWaited);
            if (untilIdle <= 0 && !waiting && !over) {
                untilIdle = untilIdleByFiles(now);
            }
            long untilGraceEnds = over ? GRACE_AFTER_LAST_WORD.toNanos() - (now - overSince) : Long.MAX_VALUE;
            long sleep = untilExpiry
                    .map(Duration::toNanos)
                    .orElse(Math.min(untilGraceEnds, Math.min(untilTimeout, untilIdle)));
            if (!waiting && sleep <= 0) {
                return over ? Ending.BY_ITSELF : untilTimeout <= 0 ? Ending.TIMEOUT : Ending.IDLE;
            }
            try {
                progress.alarm.await(Duration.ofNanos(Math.min(sleep, Signals.LOOK_AGAIN.toNanos())));
            } catch (InterruptedException e) {
                progress.cancel();
            }
        }
        return Ending.BY_ITSELF;
    }

    /** An agent that prints nothing is still at work while its files change. The directory is read only when that decides. */
    private long untilIdleByFiles(long now) {
        if (now - filesKeepBusyUntil >= 0) {
            filesKeepBusyUntil = now
                    + idleTimeout
                            .minus(Fingerprint.sinceLastChange(run.directory()))
                            .toNanos();
        }
        return filesKeepBusyUntil - now;
    }

    /** Stores what is known so far, so that a crash loses none of it. */
    private void checkpoint(AgentResult soFar) {
        if (!soFar.equals(lastSaved) || heldCalls.takeUnsaved()) {
            lastSaved = soFar;
            findings.record(task, soFar, heldCalls.notAllowed());
            progress.save();
        }
    }

    private void judge(Ending ending, AgentResult result, AgentProcess process) {
        Failure failure = result.failure().orElse(null);
        if (ending == Ending.CANCELED || (failure != null && progress.isCanceled())) {
            task.end(TaskStatus.CANCELED, null);
        } else if (result.usage().totalTokens() > tokensLeft) {
            task.fail(
                    Failure.Cause.BUDGET,
                    "the task passed its budget of " + config.budget().tokensPerTask()
                            + " tokens; its work is kept, and budget.tokens_per_task sets the bound");
        } else if (ending == Ending.TIMEOUT || ending == Ending.IDLE || result.timedOut()) {
            progress.warn(
                    ending == Ending.IDLE
                            ? "stopped after " + Durations.format(idleTimeout) + " without output"
                            : "stopped at the timeout of " + Durations.format(run.timeout()));
            task.end(TaskStatus.TIMEOUT, null);
        } else if (failure == null) {
            task.end(TaskStatus.COMPLETED, null);
        } else {
            explain(failure, process);
            task.retryable = result.isRetryable();
            if (failure.cause() == Failure.Cause.QUOTA) {
                host.agents().coolDown(task.agent, result.retryAfter());
            }
        }
    }

    private void explain(Failure failure, AgentProcess process) {
        String message = findings.message(failure.message());
        int exitCode = process.exitCode().orElse(0);
        if (failure.cause() == Failure.Cause.NO_OUTPUT && exitCode != 0) {
            String said = process.lastErrorOutput();
            task.fail(
                    Failure.Cause.AGENT_ERROR,
                    task.agent + " exited with " + exitCode + " before it finished"
                            + (said.isEmpty() ? "" : ": " + said));
        } else if (failure.cause() == Failure.Cause.NO_OUTPUT
                && !heldCalls.notAllowed().isEmpty()) {
            task.fail(Failure.Cause.REFUSED, "the agent stopped at a call that was not allowed");
        } else if (failure.cause() == Failure.Cause.AUTH) {
            task.fail(
                    failure.cause(),
                    message + "; sign in to " + run.profile().type() + ", or name its key in the profile's pass_env");
        } else {
            task.fail(failure.cause(), message);
        }
    }
}
