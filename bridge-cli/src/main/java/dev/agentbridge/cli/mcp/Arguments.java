package dev.agentbridge.cli.mcp;

/** The JSON Schemas of the tools' arguments. The MCP library refuses a call with any other argument. */
final class Arguments {
    /** Clients commonly give up on a call after a minute. */
    static final int LONGEST_WAIT_SECONDS = 50;

    private static final String ID = """
        "id": {"type": "string", "description": "The task's whole id."}""";
    private static final String SECONDS = """
        "seconds": {"type": "integer", "minimum": 0, "maximum": %d}""".formatted(LONGEST_WAIT_SECONDS);
    private static final String WORKSPACE = """
        "workspace": {"type": "string", "description": "The directory to work on. Default: the first allowed."}""";
    private static final String WORK = """
        "task": {"type": "string", "description": "What to do. The agent has not seen your conversation."},
        "agent": {"type": "string", "description": "A name from list_agents. Default: the owner's choice, or in a follow-up the earlier task's."},
        "context": {"type": "string", "description": "Background for the agent."},
        "criteria": {"type": "array", "items": {"type": "string"}, "description": "What must hold in the end."},
        "repair": {"type": "integer", "minimum": 0, "maximum": 10,
          "description": "How often to send the work back when the owner's verify command fails or the answer does not fit."},
        "schema": {"type": "object", "description": "A JSON Schema. An answer that fits it is the result's \\"answer\\"."}""";

    static final String NO_ARGUMENTS = object("");
    static final String TASK_ID = object("\"id\"", ID);
    static final String WAIT = object("\"id\"", ID, SECONDS);
    static final String REQUEST = object("\"task\"", WORK, WORKSPACE, """
        "include_uncommitted": {"type": "boolean", "description": "Start from uncommitted edits too."}""");
    static final String FOLLOW_UP = object("\"id\", \"task\"", ID, WORK, """
        "continue": {"type": "boolean", "description": "Resume the earlier task's conversation too."}""");

    private static final String STEP = object("\"id\", \"task\"", WORK, """
        "id": {"type": "string"},
        "after": {"type": "array", "items": {"type": "string"},
          "description": "The steps whose changes it starts from, and whose answers it is told."}""");
    static final String PLAN = object("\"name\", \"steps\"", WORKSPACE, SECONDS, """
        "name": {"type": "string", "description": "Letters, digits and dashes. Keep it when you call again."},
        "steps": {"type": "array", "items": %s}""".formatted(STEP));

    private Arguments() {}

    private static String object(String required, String... properties) {
        return """
        {"type": "object", "additionalProperties": false, "required": [%s], "properties": {%s}}""".formatted(required, String.join(",", properties));
    }
}
