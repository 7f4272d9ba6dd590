package dev.agentbridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The process behind a {@link StandInAdapter}. It reads steps up to an empty line, and prints each one that it does not know for the adapter to interpret. Its arguments are its grants.
 */
@SuppressWarnings("SystemOut") // Stdout is its protocol.
final class StandIn {
    private final BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    private final List<String> grants;

    private StandIn(List<String> grants) {
        this.grants = grants;
    }

    public static void main(String[] grants) throws IOException, InterruptedException {
        StandIn agent = new StandIn(List.of(grants));
        for (String step : agent.in.lines().takeWhile(line -> !line.isEmpty()).toList()) {
            agent.perform(step);
        }
    }

    private void perform(String step) throws IOException, InterruptedException {
        String[] words = step.split(" ", 2);
        String subject = words.length > 1 ? words[1] : "";
        switch (words[0]) {
            case "shell" ->
                new ProcessBuilder("/bin/sh", "-c", subject).inheritIO().start().waitFor();
            case "await" -> {
                while (!isSignaled(subject)) {
                    Thread.sleep(20);
                }
            }
            case "when" -> {
                String[] condition = subject.split(" ", 2);
                if (isSignaled(condition[0])) {
                    perform(condition[1]);
                }
            }
            case "need" -> {
                if (!grants.contains("command:" + subject)) {
                    System.out.println("refused " + subject);
                    perform("answer Stopped.");
                }
            }
            case "hold" -> {
                System.out.println("asks " + subject);
                System.out.println("say " + subject + " was " + in.readLine());
            }
            case "answer", "fail" -> {
                System.out.println(step);
                System.exit(0);
            }
            case "exit" -> System.exit(Integer.parseInt(subject));
            default -> System.out.println(step);
        }
    }

    private static boolean isSignaled(String name) {
        return Files.exists(Path.of(System.getenv("HOME"), name));
    }
}
