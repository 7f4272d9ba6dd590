package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.FileDiff;
import dev.agentbridge.model.SafeText;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Shows a task's frozen changes. */
final class DiffCommand extends BridgeCommand {

    private final Supplier<String> id = taskId();
    private final Supplier<List<String>> paths = syntax.furtherParameters(
            "PATH", "Only these files, directories or globs, relative to the task's workspace.");
    private final Supplier<Boolean> stat = syntax.flag("--stat", "Only the number of lines in each file.");
    private final Supplier<Boolean> patch =
            syntax.flag("--patch", "A byte-exact patch for \"git apply\". Nothing in it is masked or escaped.");

    DiffCommand() {
        super("Show what a task changed.", "agent-bridge diff 4f2a src/Pager.java");
    }

    @Override
    ExitCode execute() throws IOException {
        if (stat.get() && patch.get()) {
            throw Stop.usage("--stat and --patch do not go together; drop one");
        }
        warnOfLaterEdits(bridge().tasks().get(id.get()).id());
        if (patch.get()) {
            return printPatch();
        }
        List<FileDiff> files = bridge().changes().diff(id.get(), paths.get());
        return print(
                () -> JsonObject.array(files.stream().map(this::document)),
                () -> files.isEmpty()
                        ? (paths.get().isEmpty()
                                ? "No changes."
                                : "No change matches; leave the paths out to see them all.")
                        : stat.get()
                                ? summary(files)
                                : files.stream()
                                        .map(file -> hunks(file, terminal()))
                                        .collect(joining("\n")));
    }

    private ExitCode printPatch() throws IOException {
        try {
            if (json.get()) {
                return printPatchDocument();
            }
            // On a terminal nobody applies it, and its escape codes would act.
            try (OutputStream out = terminal().isInteractive()
                    ? new SafeTextStream(terminal().output())
                    : terminal().output()) {
                bridge().changes().writePatch(id.get(), paths.get(), out);
            }
            return ExitCode.DONE;
        } catch (IOException | BridgeException e) {
            if (terminal().flushResults().isEmpty()) {
                throw e;
            }
            return ExitCode.FAILED; // A failure of stdout is explained once, as every command ends.
        }
    }

    private ExitCode printPatchDocument() throws IOException {
        PatchDocument document = new PatchDocument(terminal().output());
        try {
            bridge().changes().writePatch(id.get(), paths.get(), document);
        } catch (BridgeException e) {
            if (!document.hasBegun()) {
                throw e;
            }
            // What was printed cannot be taken back, so the error joins it in the one document.
            document.end(new JsonObject().error(FrontEnds.name(e.code()), e.getMessage()));
            terminal().note("agent-bridge: " + SafeText.line(e.getMessage()));
            return ExitCode.of(e.code());
        }
        document.end(new JsonObject());
        return ExitCode.DONE;
    }

    private JsonObject document(FileDiff file) {
        JsonObject document = new JsonObject()
                .text("path", file.change().path())
                .name("kind", file.change().kind())
                .number("added", file.added())
                .number("removed", file.removed())
                .texts("notes", file.notes());
        return stat.get() ? document : document.text("hunks", file.hunks());
    }

    private static String summary(List<FileDiff> files) {
        Table table = new Table("ADDED", "REMOVED", "FILE");
        files.forEach(file -> table.add("+" + file.added(), "-" + file.removed(), heading(file)));
        table.add(
                "+" + files.stream().mapToLong(FileDiff::added).sum(),
                "-" + files.stream().mapToLong(FileDiff::removed).sum(),
                "in " + files.size() + (files.size() == 1 ? " file" : " files"));
        return table.orElse("");
    }

    static String hunks(FileDiff file, Terminal terminal) {
        Stream<String> lines = SafeText.lines(file.hunks())
                .lines()
                .map(line -> switch (line.isEmpty() ? ' ' : line.charAt(0)) {
                    case '+' -> Style.GREEN.on(terminal, line);
                    case '-' -> Style.RED.on(terminal, line);
                    case '@' -> Style.CYAN.on(terminal, line);
                    default -> line;
                });
        return Stream.concat(Stream.of(Style.BOLD.on(terminal, "=== " + SafeText.line(heading(file)))), lines)
                .collect(joining("\n"));
    }

    private static String heading(FileDiff file) {
        return file.change().path()
                + Stream.concat(Stream.of(FrontEnds.name(file.change().kind())), file.notes().stream())
                        .collect(joining(", ", " (", ")"));
    }
}
