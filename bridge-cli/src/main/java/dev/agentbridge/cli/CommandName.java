package dev.agentbridge.cli;

import java.util.EnumSet;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** The commands, in the order in which help lists them. */
enum CommandName {
    DELEGATE,
    APPROVALS,
    APPROVE,
    DIFF,
    APPLY,
    TASKS,
    SHOW,
    DISMISS,
    AMEND,
    ACCEPT,
    DISCARD,
    WATCH,
    CANCEL,
    PLAN,
    PUBLISH,
    RESPOND,
    DEMO,
    INIT,
    AGENTS,
    RULES,
    COMPLETION,
    DECISIONS,
    USAGE,
    EXPORT,
    IMPORT,
    PRUNE,
    WORKER;

    /** The headings in help, each under the first command of its group. */
    private static final Map<CommandName, String> HEADINGS = Map.of(
            DELEGATE,
            "Every day:",
            DISMISS,
            "When a result is not right:",
            WATCH,
            "Longer work:",
            PUBLISH,
            "Pull requests:",
            DEMO,
            "Getting set up:",
            DECISIONS,
            "Records and tidying:");

    static Optional<CommandName> of(String word) {
        return Stream.of(values()).filter(name -> name.word().equals(word)).findFirst();
    }

    /** Every command under one root, for help and completion. */
    static CommandLine everything() {
        CommandSpec root = CommandSpec.create().name("agent-bridge").mixinStandardHelpOptions(true);
        root.usageMessage()
                .synopsisSubcommandLabel("COMMAND")
                .description(
                        "Hands coding tasks to agent CLIs, queues what they were refused, and applies their changes only when they pass.")
                .footer(
                        "%nEach command has its own --help. For a page to do all this in a browser, run%nagent-bridge-review.",
                        "%nExample:",
                        "  agent-bridge init",
                        "  agent-bridge delegate --verify 'mvn -q test' \"Fix the pager\"",
                        "  agent-bridge approvals",
                        "  agent-bridge approve 4f2a --grant 'command:mvn -q test' --continue --yes --apply",
                        "%nExit codes: 0 done, 1 failed, 2 bad arguments, 3 waits for approval, 4 timeout,",
                        "5 quota or budget, 6 agent unavailable, 7 refused by the bridge, 130 canceled.");
        for (CommandName name : EnumSet.complementOf(EnumSet.of(WORKER))) {
            root.addSubcommand(name.word(), name.create().model());
        }
        CommandLine line = new CommandLine(root);
        root.usageMessage().commandListHeading("");
        line.getHelpSectionMap()
                .put(CommandLine.Model.UsageMessageSpec.SECTION_KEY_COMMAND_LIST, CommandName::groupedList);
        return line;
    }

    private static String groupedList(CommandLine.Help help) {
        StringBuilder list = new StringBuilder();
        help.subcommands().forEach((word, command) -> {
            Optional.ofNullable(HEADINGS.get(of(word).orElseThrow()))
                    .ifPresent(heading -> list.append("%n%s%n".formatted(heading)));
            list.append(help.createTextTable(Map.of(
                    "%-10s".formatted(word),
                    command.commandSpec().usageMessage().description()[0])));
        });
        return list.toString();
    }

    /** This command with no root, since building the model of every command would take longer than most of them run. */
    CommandLine alone() {
        return new CommandLine(create().model().name("agent-bridge " + word()));
    }

    private String word() {
        return FrontEnds.name(this);
    }

    private BridgeCommand create() {
        return switch (this) {
            case ACCEPT -> new AcceptCommand();
            case INIT -> new InitCommand();
            case RULES -> new RulesCommand();
            case DELEGATE -> new DelegateCommand();
            case PLAN -> new PlanCommand();
            case WATCH -> new WatchCommand();
            case WORKER -> new WorkerCommand();
            case APPROVALS -> new ApprovalsCommand();
            case APPROVE -> new ApproveCommand();
            case DISMISS -> new DismissCommand();
            case TASKS -> new TasksCommand();
            case SHOW -> new ShowCommand();
            case CANCEL -> new CancelCommand();
            case DIFF -> new DiffCommand();
            case AMEND -> new AmendCommand();
            case APPLY -> new ApplyCommand();
            case DISCARD -> new DiscardCommand();
            case DECISIONS -> new DecisionsCommand();
            case AGENTS -> new AgentsCommand();
            case USAGE -> new UsageCommand();
            case EXPORT -> new ExportCommand();
            case IMPORT -> new ImportCommand();
            case PUBLISH -> new PublishCommand();
            case RESPOND -> new RespondCommand();
            case PRUNE -> new PruneCommand();
            case DEMO -> new DemoCommand();
            case COMPLETION -> new CompletionCommand();
        };
    }
}
