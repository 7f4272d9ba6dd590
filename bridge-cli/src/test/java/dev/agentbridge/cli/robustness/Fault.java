package dev.agentbridge.cli.robustness;

import dev.agentbridge.testing.Machine;

/** One way for a command to be let down, at a random point. */
interface Fault {

    /** How a command ended, and whether the fault came before that. */
    record Run(Machine.Result result, boolean struck) {}

    Run run(Action action, String subject) throws Exception;

    /** Whether the command lives to see the fault, and so may fail itself or its task. */
    boolean failsTasks();
}
