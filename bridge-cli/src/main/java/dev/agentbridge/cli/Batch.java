package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.SafeText;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** One decision about the tasks that a command was given. Among several, one that fails does not stop the others. */
record Batch(List<String> ids, Terminal terminal) {
    /** The work on one task, in three stages: everything is asked before anything starts, and everything starts before anything is awaited. */
    interface Asking {
        Starting ask(String id);
    }

    interface Starting {
        Ending start();
    }

    interface Ending {
        Report await() throws InterruptedException;
    }

    boolean isSeveral() {
        return ids.size() > 1;
    }

    List<Report> run(Asking work) throws InterruptedException {
        List<Starting> agreed = ids.stream()
                .map(id -> guarded(id, () -> work.ask(id), report -> () -> () -> report))
                .toList();
        List<Ending> started = IntStream.range(0, ids.size())
                .mapToObj(i -> guarded(ids.get(i), agreed.get(i)::start, report -> () -> report))
                .toList();
        List<Report> reports = new ArrayList<>();
        for (Ending ending : started) {
            reports.add(ending.await());
        }
        return reports;
    }

    /** The reports as one: an array if several tasks were named. */
    Report joined(List<Report> reports) {
        return !isSeveral()
                ? reports.get(0)
                : new Report(
                        () -> JsonObject.array(
                                reports.stream().map(report -> report.document().get())),
                        () -> reports.stream()
                                .map(report -> report.text().get())
                                .filter(text -> !text.isEmpty())
                                .collect(joining("\n\n")),
                        reports.stream().map(Report::exitCode).reduce(ExitCode.DONE, ExitCode::or));
    }

    private <T> T guarded(String id, Supplier<T> step, Function<Report, T> instead) {
        if (!isSeveral()) {
            return step.get();
        }
        try {
            return step.get();
        } catch (BridgeException e) {
            return instead.apply(failed(id, FrontEnds.name(e.code()), Hints.addTo(e), ExitCode.of(e.code())));
        } catch (Stop e) {
            return instead.apply(failed(id, e.code, String.valueOf(e.getMessage()), e.exitCode));
        }
    }

    /** Stands for a task that the command could not decide, among others that it may have. */
    private Report failed(String id, String code, String message, ExitCode exitCode) {
        terminal.note("agent-bridge: " + SafeText.line(id + ": " + message));
        return new Report(
                () -> new JsonObject().text("id", id).error(code, message).toString(), () -> "", exitCode);
    }
}
