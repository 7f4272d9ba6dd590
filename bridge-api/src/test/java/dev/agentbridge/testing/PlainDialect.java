package dev.agentbridge.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;

/** What the {@link FakeAdapter} speaks. Steps arrive up to an empty line, and unknown ones are printed for the adapter to interpret. */
@SuppressWarnings("SystemOut") // Stdout is its protocol.
final class PlainDialect implements Dialect {
    private final BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    private final List<String> grants;

    PlainDialect(List<String> grants) {
        this.grants = grants;
    }

    @Override
    public List<String> begin() {
        return in.lines().takeWhile(line -> !line.isEmpty()).toList();
    }

    @Override
    public boolean isGranted(String call) {
        return grants.contains("command:" + call);
    }

    @Override
    public void refuse(String call) {
        print("refused " + call);
    }

    @Override
    public void perform(String step, String subject) throws IOException {
        switch (step) {
            case "hold" -> {
                print("asks " + subject);
                print("say " + subject + " was " + in.readLine());
            }
            case "answer", "fail" -> {
                print(step + " " + subject);
                System.exit(0);
            }
            default -> print(subject.isEmpty() ? step : step + " " + subject);
        }
    }

    /** Says nothing, so that a run without an {@code answer} step is unfinished. */
    @Override
    public void end() {}

    @Override
    public void giveUp() {
        print("answer Stopped.");
    }

    /** The same bytes on every system. */
    private static void print(String line) {
        System.out.writeBytes((line + "\n").getBytes(UTF_8));
        System.out.flush();
    }
}
