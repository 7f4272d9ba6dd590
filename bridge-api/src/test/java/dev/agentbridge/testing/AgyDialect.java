package dev.agentbridge.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;

/** agy as it is described: it reports SUCCESS even after a denial, and runs in auto mode unless its arguments say otherwise. */
@SuppressWarnings("SystemOut") // Stdout is its protocol.
final class AgyDialect implements Dialect {
    private final String arguments;
    private int promptLength;
    private String denial = "";

    AgyDialect(List<String> arguments) {
        this.arguments = String.join(" ", arguments);
    }

    @Override
    public List<String> begin() throws IOException {
        String prompt = new String(System.in.readAllBytes(), UTF_8);
        promptLength = prompt.length();
        return Dialect.stepsIn(prompt);
    }

    /** A call is one of agy's actions, such as {@code command} or {@code write_file}. */
    @Override
    public boolean isGranted(String call) {
        return arguments.contains("accept-edits") ? call.equals("write_file") : !arguments.contains("agentMode");
    }

    @Override
    public void refuse(String call) {
        denial = ",\"denied_actions\":[{\"action\":\"" + call + "\"}]";
    }

    @Override
    public void end() {
        System.out.println("{\"event\":\"result\",\"result\":{\"conversation_id\":\"c" + System.nanoTime()
                + "\",\"status\":\"SUCCESS\",\"num_turns\":1,\"response\":\"Read " + promptLength + "\"" + denial
                + "}}");
    }
}
