package dev.agentbridge.cli.bench;

import dev.agentbridge.agents.agy.AgyAdapter;
import dev.agentbridge.agents.codex.CodexAdapter;
import dev.agentbridge.agents.opencode.OpenCodeAdapter;
import dev.agentbridge.model.TaskEvent;
import dev.agentbridge.spi.OutputParser;
import java.util.function.Consumer;
import java.util.function.Function;

/** How an agent prints a run in which it says something, runs a command, and so on until it answers. */
public enum Dialect {
    CODEX(CodexAdapter::parser, """
            {"type":"thread.started","thread_id":"0199a213-81c0-7800-8aa1-bbab2a035a53"}
            {"type":"turn.started"}
            """, """
            {"type":"item.completed","item":{"id":"item_%1$d_0","type":"agent_message","text":"Next I will run %2$s."}}
            {"type":"item.started","item":{"id":"item_%1$d_1","type":"command_execution","command":"/bin/bash -lc '%2$s'","aggregated_output":"","exit_code":null,"status":"in_progress"}}
            {"type":"item.completed","item":{"id":"item_%1$d_1","type":"command_execution","command":"/bin/bash -lc '%2$s'","aggregated_output":"%3$s","exit_code":0,"status":"completed"}}
            """, """
            {"type":"item.completed","item":{"id":"item_last","type":"agent_message","text":"Done."}}
            {"type":"turn.completed","usage":{"input_tokens":100,"cached_input_tokens":0,"output_tokens":20}}
            """),
    OPENCODE(OpenCodeAdapter::parser, "", """
            {"type":"step_start","timestamp":1798198014469,"sessionID":"ses_d530c150bffe8zOF","part":{"id":"prt_%1$d_0","messageID":"msg_%1$d","sessionID":"ses_d530c150bffe8zOF","snapshot":"c934abf027f77fd5691373ec027e081bb3a39b25","type":"step-start"}}
            {"type":"text","timestamp":1798198017075,"sessionID":"ses_d530c150bffe8zOF","part":{"id":"prt_%1$d_1","messageID":"msg_%1$d","sessionID":"ses_d530c150bffe8zOF","type":"text","text":"Next I will run %2$s.","time":{"start":1798198016998,"end":1798198017024}}}
            {"type":"tool_use","timestamp":1798198050172,"sessionID":"ses_d530c150bffe8zOF","part":{"type":"tool","tool":"bash","callID":"call_%1$d","state":{"status":"completed","input":{"command":"%2$s"},"output":"%3$s","metadata":{"output":"%3$s","exit":0,"truncated":false},"title":"%2$s","time":{"start":1798198049712,"end":1798198050128}},"id":"prt_%1$d_2","sessionID":"ses_d530c150bffe8zOF","messageID":"msg_%1$d"}}
            {"type":"step_finish","timestamp":1798198057244,"sessionID":"ses_d530c150bffe8zOF","part":{"id":"prt_%1$d_3","reason":"tool-calls","snapshot":"c934abf027f77fd5691373ec027e081bb3a39b25","messageID":"msg_%1$d","sessionID":"ses_d530c150bffe8zOF","type":"step-finish","tokens":{"total":120,"input":100,"output":20,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0.00014}}
            """, """
            {"type":"step_start","timestamp":1798198064469,"sessionID":"ses_d530c150bffe8zOF","part":{"type":"step-start"}}
            {"type":"text","timestamp":1798198067075,"sessionID":"ses_d530c150bffe8zOF","part":{"type":"text","text":"Done."}}
            {"type":"step_finish","timestamp":1798198067244,"sessionID":"ses_d530c150bffe8zOF","part":{"reason":"stop","type":"step-finish","tokens":{"input":100,"output":20}}}
            """),
    AGY(AgyAdapter::parser, """
            {"event":"init","conversation_id":"62b8a158-e9f0-4cf8-a6e9-d6a12a8161e5","init":{"cwd":"/home/dev/project","tools":["edit_file","read_file","run_command"],"permission_mode":"request-review"}}
            """, """
            {"event":"step_update","step_update":{"conversation_id":"62b8a158-e9f0-4cf8-a6e9-d6a12a8161e5","step_index":%1$d0,"state":"DONE","step_type":"agent_response","text_delta":"Next I will run %2$s.","duration_seconds":2.951,"usage":{"input_tokens":100,"output_tokens":20,"thinking_tokens":8,"cache_read_tokens":0,"total_tokens":120}}}
            {"event":"step_update","step_update":{"conversation_id":"62b8a158-e9f0-4cf8-a6e9-d6a12a8161e5","step_index":%1$d1,"state":"ACTIVE","step_type":"tool","tool_name":"run_command","tool_info":{"name":"run_command","parameters":{"CommandLine":"%2$s"}}}}
            {"event":"step_update","step_update":{"conversation_id":"62b8a158-e9f0-4cf8-a6e9-d6a12a8161e5","step_index":%1$d1,"state":"DONE","step_type":"tool","tool_name":"run_command","duration_seconds":0.027,"tool_info":{"name":"run_command","parameters":{"CommandLine":"%2$s"},"output":"%3$s"}}}
            """, """
            {"event":"result","result":{"conversation_id":"62b8a158-e9f0-4cf8-a6e9-d6a12a8161e5","status":"SUCCESS","response":"Done.","duration_seconds":8.230117,"num_turns":1,"usage":{"input_tokens":100,"output_tokens":20}}}
            """);

    @SuppressWarnings("ImmutableEnumChecker") // Each is a reference to a static method.
    final Function<Consumer<TaskEvent>, OutputParser> parser;

    final String opening;
    /** A format that takes the step's number, its command and the command's output. */
    final String step;

    final String ending;

    Dialect(Function<Consumer<TaskEvent>, OutputParser> parser, String opening, String step, String ending) {
        this.parser = parser;
        this.opening = opening;
        this.step = step;
        this.ending = ending;
    }
}
