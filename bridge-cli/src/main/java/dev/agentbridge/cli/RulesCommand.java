package dev.agentbridge.cli;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Remedy;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.RuleVerdict;
import dev.agentbridge.model.SafeText;
import dev.agentbridge.model.StandingRule;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Lists, adds, removes and tries standing rules. */
final class RulesCommand extends BridgeCommand {
    private final Supplier<Optional<String>> action =
            syntax.optionalParameter("ACTION", "list (default), add, remove, check, move or forget.");
    private final Supplier<List<String>> subjects = syntax.furtherParameters(
            "RULE",
            "What to allow, which rule to remove, or which request to check, such as 'command:mvn test'. For move and forget, the folder that is gone.");
    private final Supplier<Optional<String>> allow =
            syntax.option("--allow", "RULE", "Add or remove a rule that allows this.");
    private final Supplier<Optional<String>> deny =
            syntax.option("--deny", "RULE", "Add or remove a rule that denies this.");
    private final Supplier<Optional<String>> reason =
            syntax.option("--reason", "TEXT", "Why the rule is there. When a deny stops an agent, it is told this.");
    private final Supplier<Optional<Path>> workspace =
            syntax.option("--workspace", "DIR", Path.class, "A directory of the repository. Default: here.");
    private final Supplier<Boolean> everywhere =
            syntax.flag("--everywhere", "Add or remove a rule for every workspace, or list the rules of them all.");

    RulesCommand() {
        super(
                "List the standing rules, add or remove one, or check what they say about a request.",
                "agent-bridge rules add --deny 'command:git push *' --reason 'I push by hand.'");
    }

    @Override
    ExitCode execute() {
        if (everywhere.get() && workspace.get().isPresent()) {
            throw Stop.usage("--everywhere and --workspace contradict each other; give one of them");
        }
        return switch (action.get().orElse("list")) {
            case "list" -> list();
            case "add" -> add();
            case "remove" -> remove();
            case "check" -> check();
            case "move" -> move(Optional.of(directory()));
            case "forget" -> move(Optional.empty());
            default -> throw Stop.usage("the action must be list, add, remove, check, move or forget");
        };
    }

    private ExitCode list() {
        if (!patterns().isEmpty()) {
            throw Stop.usage("to change a rule, write \"rules add\" or \"rules remove\"");
        }
        List<StandingRule> rules =
                everywhere.get() ? bridge().rules().all() : bridge().rules().list(directory());
        noteLapses();
        return print(
                () -> array(rules),
                () -> table(rules).orElse("No rule holds " + (everywhere.get() ? "anywhere." : "here.")));
    }

    private ExitCode add() {
        Rule rule = (deny.get().isPresent() ? Rule.deny(pattern()) : Rule.allow(pattern()))
                .withReason(reason.get().orElse(""));
        StandingRule added = everywhere.get()
                ? bridge().rules().addEverywhere(rule)
                : bridge().rules().add(directory(), rule);
        return print(added::toJson, () -> "Added: " + describe(added));
    }

    /** Of equal rules it takes only the narrowest, so that tidying one repository cannot lift a deny from them all. */
    private ExitCode remove() {
        Grant pattern = Grant.parse(pattern());
        List<StandingRule> found = bridge().rules().list(directory()).stream()
                .filter(listed -> listed.rule().pattern().equals(pattern)
                        && (listed.rule().isDeny() ? allow : deny).get().isEmpty())
                .filter(listed -> !listed.isRemembered() || listed.workspace().isEmpty() == everywhere.get())
                .toList();
        List<StandingRule> remembered =
                found.stream().filter(StandingRule::isRemembered).toList();
        if (found.isEmpty()) {
            throw Stop.usage(
                    "no such rule is remembered " + (everywhere.get() ? "for every workspace" : "for this repository")
                            + "; \"agent-bridge rules\" lists them, and --everywhere removes one that holds everywhere");
        }
        if (remembered.stream().map(listed -> listed.rule().isDeny()).distinct().count() > 1) {
            throw Stop.usage("there is both an allow and a deny for that; name one with --allow or --deny");
        }
        StandingRule chosen = remembered.isEmpty() ? found.get(0) : remembered.get(remembered.size() - 1);
        bridge().rules().remove(chosen);
        return print(chosen::toJson, () -> "Removed: " + describe(chosen));
    }

    private ExitCode check() {
        if (subjects.get().size() != 1 || patterns().size() != 1) {
            throw Stop.usage("give one request in quotes, such as 'command:git push'");
        }
        RuleVerdict verdict =
                bridge().rules().check(directory(), Grant.parse(subjects.get().get(0)));
        noteLapses();
        String outcome = switch (verdict.outcome()) {
            case ALLOW -> "Allowed: ";
            case DENY -> "Denied: ";
            case ASK -> "Asks you: ";
        };
        return print(
                verdict::toJson,
                () -> (outcome + SafeText.line(verdict.explanation()) + "\n"
                                + table(verdict.rules()).orElse(""))
                        .strip());
    }

    /** With no repository to take them, the settings are forgotten. */
    private ExitCode move(Optional<Path> repository) {
        if (subjects.get().size() != 1 || patterns().size() != 1 || everywhere.get()) {
            throw Stop.usage("give only the folder that is gone, as the warning names it");
        }
        Path gone = resolve(Path.of(subjects.get().get(0))).normalize();
        repository.ifPresentOrElse(
                here -> bridge().rules().move(gone, here),
                () -> bridge().rules().forget(gone));
        return print(
                () -> new JsonObject().text("from", gone).text("to", repository.orElse(null)),
                () -> SafeText.line("The settings of " + gone
                        + (repository.isPresent() ? " now hold in this repository." : " are forgotten.")));
    }

    private void noteLapses() {
        bridge().rules()
                .warnings(directory())
                .forEach(warning -> terminal()
                        .note("Warning: " + TaskText.message(Hints.addTo(warning, Hints.flag(Remedy.MOVE_SETTINGS)))));
    }

    private String pattern() {
        if (patterns().size() != 1) {
            throw Stop.usage(
                    "give one rule in quotes, such as --allow 'command:git status *' or --deny 'command:git push *'");
        }
        return patterns().get(0);
    }

    private List<String> patterns() {
        return Stream.of(subjects.get().stream(), allow.get().stream(), deny.get().stream())
                .flatMap(given -> given)
                .toList();
    }

    private Path directory() {
        return workspace.get().map(this::resolve).orElse(cli().directory);
    }

    private static String array(List<StandingRule> rules) {
        return JsonObject.array(rules.stream().map(StandingRule::toJson));
    }

    private static Table table(List<StandingRule> rules) {
        Table table = new Table("RULE", "WHERE", "FROM", "REASON");
        rules.forEach(listed -> table.add(
                listed.rule(),
                listed.workspace().map(Path::toString).orElse("everywhere"),
                listed.source(),
                listed.rule().reason().orElse("")));
        return table;
    }

    private static String describe(StandingRule listed) {
        return SafeText.line(
                listed.rule() + listed.workspace().map(path -> ", in " + path).orElse(", everywhere"));
    }
}
