package dev.agentbridge.agents.codex;

import dev.agentbridge.model.Failure;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.AgentResult;
import dev.agentbridge.spi.RunContext;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Completes a run's result from the session files of its thread and its sub-agents. Use it once. */
final class SessionReview {
    private final RunContext run;
    private final SandboxDenialDetector denials;
    private final AgentResult.Builder found = AgentResult.builder();
    private final List<SessionFileParser> threads = new ArrayList<>();
    private Usage usage = Usage.NONE;

    SessionReview(RunContext run, SandboxDenialDetector denials) {
        this.run = run;
        this.denials = denials;
    }

    AgentResult complete(AgentResult seen, Path sessions, String thread) {
        List<File> files = SessionFiles.of(sessions.toFile(), thread, run.startedAt());
        if (files.isEmpty()) {
            if (denials.guardsFiles()) {
                run.warn("codex's session file was not found, so a refused write may have gone unnoticed");
            }
            return seen;
        }
        read(files.get(0));
        for (File subAgent : files.subList(1, files.size())) {
            SessionFileParser parser = read(subAgent);
            if (!parser.error.isEmpty()) {
                run.warn("a sub-agent of codex failed: " + parser.error);
            }
            if (parser.inTurn) {
                run.warn("a sub-agent of codex was stopped before it finished, so its work may be incomplete");
                usage = usage.asPartial();
            }
        }
        List<Refusal> all = mergedWith(seen.refusals());
        List<Refusal> open = all.stream()
                .filter(refusal -> !CommitCommands.onlyCommits(refusal.target()))
                .toList();
        if (threads.stream().anyMatch(file -> file.triedToCommit) || open.size() < all.size()) {
            run.warn(CommitCommands.NOT_NEEDED);
        }
        AgentResult.Builder result = seen.toBuilder().refusals(open);
        if (usage.totalTokens() > 0) {
            result.usage(usage);
        }
        boolean ranACommand = threads.stream().anyMatch(file -> file.ranACommand);
        Optional<String> sandboxError =
                threads.stream().flatMap(file -> file.sandboxError.stream()).findFirst();
        sandboxError.ifPresent(error -> {
            if (ranACommand || seen.failure().isPresent()) {
                run.warn("codex's sandbox could not start for a command: " + error);
            } else {
                // The suspected refusals were caused by the broken sandbox too, and no grant would help, so drop them.
                result.refusals(open.stream()
                                .filter(refusal -> !refusal.isSuspected())
                                .toList())
                        .failure(new Failure(
                                Failure.Cause.SETUP,
                                "codex's sandbox could not start, so no command ran: " + error
                                        + "; on Linux it needs unprivileged user namespaces"));
            }
        });
        return result.build();
    }

    private SessionFileParser read(File file) {
        SessionFileParser parser = new SessionFileParser(run.startedAt(), denials);
        try (InputStream in = new FileInputStream(file)) {
            parser.parse(in, InputStream.nullInputStream());
        } catch (IOException e) {
            run.warn("codex's session file could not be read, so a refused write may have gone unnoticed: "
                    + e.getMessage());
            usage = usage.asPartial();
        }
        AgentResult result = parser.result();
        result.refusals().forEach(found::addRefusal);
        usage = usage.plus(result.usage());
        threads.add(parser);
        return parser;
    }

    /**
     * Merges the refusals in the session files with those seen in the output. One from the output is dropped if a file
     * has the same one, or supplies the target that it lacked.
     */
    private List<Refusal> mergedWith(List<Refusal> seen) {
        List<Refusal> inFiles = found.build().refusals();
        Stream<Refusal> onlyInOutput = seen.stream()
                .filter(refusal -> inFiles.stream()
                        .noneMatch(other -> other.action().equals(refusal.action())
                                && (refusal.target().isEmpty()
                                        ? refusal.isSuspected() || !other.isSuspected()
                                        : other.target().equals(refusal.target())
                                                && other.reason() == refusal.reason())));
        return Stream.concat(inFiles.stream(), onlyInOutput)
                .filter(refusal -> !refusal.isSuspected()
                        || threads.stream().noneMatch(file -> file.laterAllowed.contains(refusal.target())))
                .toList();
    }
}
