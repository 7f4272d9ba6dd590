package dev.agentbridge.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;

/** opencode's one-shot protocol, with steps that write given mebibytes of it. It notes each run's start and end in the ledger. */
@SuppressWarnings("SystemOut") // Stdout is its protocol.
final class OpenCodeDialect implements Dialect {
    @Override
    public List<String> begin() throws IOException {
        String prompt = new String(System.in.readAllBytes(), UTF_8);
        FakeAgent.note("started");
        event("step_start", "{}");
        return Dialect.stepsIn(prompt);
    }

    @Override
    public boolean isGranted(String call) {
        return System.getenv().getOrDefault("OPENCODE_CONFIG_CONTENT", "").contains(call);
    }

    @Override
    public void perform(String step, String subject) throws IOException {
        switch (step) {
            case "long-line" -> {
                System.out.print("{\"type\":\"text\",\"part\":{\"text\":\"");
                repeat("x", Integer.parseInt(subject));
                System.out.println("\"}}");
                event("step_start", "{}");
            }
            case "flood" -> {
                repeat(
                        "{\"type\":\"text\",\"part\":{\"text\":\"" + "word ".repeat(6000) + "\"}}\n",
                        Integer.parseInt(subject));
                event("step_start", "{}");
            }
            case "tool-output" ->
                repeat(
                        "{\"type\":\"tool_use\",\"part\":{\"state\":{\"output\":\"" + "word ".repeat(6000) + "\"}}}\n",
                        Integer.parseInt(subject));
            case "nest" -> {
                System.out.print("{\"part\":");
                repeat("[", Integer.parseInt(subject));
                System.out.println();
            }
            default -> Dialect.super.perform(step, subject);
        }
    }

    @Override
    public void end() throws IOException {
        FakeAgent.note("ended");
        event("text", "{\"text\":\"Done.\"}");
        event("step_finish", "{\"reason\":\"stop\",\"tokens\":{\"input\":100,\"output\":20}}");
    }

    /** The command is put into the JSON as it is, so a step can use JSON's escapes. */
    @Override
    public void refuse(String command) {
        System.err.println("! permission requested: bash (" + command + "); auto-rejecting");
        event(
                "tool_use",
                "{\"tool\":\"bash\",\"state\":{\"status\":\"error\",\"input\":{\"command\":\"" + command
                        + "\"},\"error\":\"The user rejected permission\"}}");
    }

    private static void repeat(String text, int mebibytes) throws IOException {
        byte[] block = text.repeat(FakeAgent.MIB / text.length() + 1).getBytes(UTF_8);
        for (int i = 0; i < mebibytes; i++) {
            System.out.write(block);
        }
    }

    private static void event(String type, String part) {
        System.out.println("{\"type\":\"" + type + "\",\"sessionID\":\"ses_1\",\"part\":" + part + "}");
    }
}
