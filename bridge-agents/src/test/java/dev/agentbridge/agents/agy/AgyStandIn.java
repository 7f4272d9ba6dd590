package dev.agentbridge.agents.agy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Behaves as agy is described to: it denies a command below auto mode, exits 0 with SUCCESS, and defaults to auto. */
public final class AgyStandIn {
    private AgyStandIn() {}

    public static void main(String[] arguments) throws IOException {
        String line = String.join(" ", arguments);
        Files.writeString(
                Path.of(System.getenv("AGY_CALLS")), line + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        if (line.equals("--version")) {
            System.out.println("9.0.0");
        } else if (line.equals("--help")) {
            System.err.println(System.getenv().getOrDefault("AGY_HELP", "--output-format --mode --settings"));
        } else {
            String prompt = new String(System.in.readAllBytes(), UTF_8);
            boolean denied =
                    line.contains("agentMode") || line.contains("accept-edits") || prompt.contains("at any level");
            String action = line.contains("agentMode") && prompt.contains("Edit first") ? "write_file" : "command";
            String rest = denied ? ",\"denied_actions\":[{\"action\":\"" + action + "\"}]" : "";
            if (prompt.contains("be slow")) {
                System.err.println("[agy] print timeout after 30s");
            }
            System.out.println("{\"event\":\"result\",\"result\":{\"conversation_id\":\"c" + System.nanoTime()
                    + "\",\"status\":\"SUCCESS\",\"num_turns\":1,\"response\":\"Read " + prompt.length() + "\"" + rest
                    + "}}");
        }
    }
}
