package dev.agentbridge.cli.robustness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Random;

/**
 * A program that speaks opencode's one-shot protocol. Each line of its prompt that starts with {@code "> "} is a step. It notes what it does in a ledger in its home, which is the tests' evidence from outside the bridge.
 */
@SuppressWarnings("SystemOut") // Stdout is its protocol.
final class StandIn {
    static final String LEDGER = "ledger";

    private static final int MIB = 1 << 20;
    private static final PrintStream OUT = System.out;

    private StandIn() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        String prompt = new String(System.in.readAllBytes(), UTF_8);
        note("started");
        event("step_start", "{}");
        for (String line : prompt.lines().filter(step -> step.startsWith("> ")).toList()) {
            String[] words = line.substring(2).split(" ", 2);
            if (!perform(words[0], words.length > 1 ? words[1] : "")) {
                break;
            }
        }
        note("ended");
        event("text", "{\"text\":\"Done.\"}");
        event("step_finish", "{\"reason\":\"stop\",\"tokens\":{\"input\":100,\"output\":20}}");
    }

    /** Returns whether to go on. */
    private static boolean perform(String step, String subject) throws IOException, InterruptedException {
        switch (step) {
            case "write" -> {
                Files.createDirectories(Path.of(subject).toAbsolutePath().getParent());
                Files.writeString(Path.of(subject), "By the agent.\n");
            }
            case "delete" -> Files.delete(Path.of(subject));
            case "note" -> note(subject);
            case "shell" ->
                new ProcessBuilder("/bin/sh", "-c", subject).inheritIO().start().waitFor();
            case "await" -> {
                while (!Files.exists(Path.of(System.getenv("HOME"), subject))) {
                    Thread.sleep(20);
                }
            }
            case "ask" -> refuse(subject);
            case "need" -> {
                if (!System.getenv().getOrDefault("OPENCODE_CONFIG_CONTENT", "").contains(subject)) {
                    refuse(subject);
                    return false;
                }
            }
            case "long-line" -> {
                OUT.print("{\"type\":\"text\",\"part\":{\"text\":\"");
                repeat("x", Integer.parseInt(subject));
                OUT.println("\"}}");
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
                OUT.print("{\"part\":");
                repeat("[", Integer.parseInt(subject));
                OUT.println();
            }
            case "noise" -> {
                byte[] noise = new byte[MIB];
                new Random(1).nextBytes(noise);
                for (int i = 0; i < Integer.parseInt(subject); i++) {
                    OUT.write(noise);
                    System.err.write(noise);
                }
                OUT.println();
            }
            default -> throw new IllegalArgumentException(step);
        }
        return true;
    }

    /** The command is put into the JSON as it is, so a step can use JSON's escapes. */
    private static void refuse(String command) {
        System.err.println("! permission requested: bash (" + command + "); auto-rejecting");
        event(
                "tool_use",
                "{\"tool\":\"bash\",\"state\":{\"status\":\"error\",\"input\":{\"command\":\"" + command
                        + "\"},\"error\":\"The user rejected permission\"}}");
    }

    private static void repeat(String text, int mebibytes) throws IOException {
        byte[] block = text.repeat(MIB / text.length() + 1).getBytes(UTF_8);
        for (int i = 0; i < mebibytes; i++) {
            OUT.write(block);
        }
    }

    private static void event(String type, String part) {
        OUT.println("{\"type\":\"" + type + "\",\"sessionID\":\"ses_1\",\"part\":" + part + "}");
    }

    private static void note(String what) throws IOException {
        String markers = System.getenv("AGENT_BRIDGE_TASKS");
        Files.writeString(
                Path.of(System.getenv("HOME"), LEDGER),
                markers.substring(markers.lastIndexOf('.') + 1) + " " + what + "\n",
                StandardOpenOption.CREATE,
                StandardOpenOption.APPEND);
    }
}
