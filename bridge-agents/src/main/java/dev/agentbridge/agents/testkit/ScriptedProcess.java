package dev.agentbridge.agents.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The scripted agent's process. It uses the JDK alone, so that one class path entry is enough to start it. */
final class ScriptedProcess {
    private ScriptedProcess() {}

    public static void main(String[] grants) throws IOException, InterruptedException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);
        List<List<String>> steps = new ArrayList<>();
        for (String line = in.readLine(); line != null && !line.isEmpty(); line = in.readLine()) {
            steps.add(words(line));
        }
        out.println(line("started", "scripted", ""));
        for (List<String> step : steps) {
            String subject = step.get(1);
            switch (step.get(0)) {
                case "WRITE" -> {
                    Path file = Path.of(subject).toAbsolutePath();
                    Files.createDirectories(requireNonNull(file.getParent()));
                    Files.writeString(file, step.get(2));
                    out.println(line("wrote", subject, ""));
                }
                case "RUN", "ESCALATE" -> {
                    if (!List.of(grants).contains(grant(subject))) {
                        out.println(line("asks", subject, ""));
                        if (!Boolean.parseBoolean(in.readLine())) {
                            out.println(line("answered", "A command was refused, so I stopped.", ""));
                            return;
                        }
                    }
                    out.println(line("ran", subject, ""));
                }
                case "PAUSE" -> Thread.sleep(Long.parseLong(subject));
                case "FAIL", "RESPOND", "ANSWER" -> {
                    out.println(line(step.get(0).equals("ANSWER") ? "answered" : "failed", subject, ""));
                    return;
                }
                default -> {}
            }
        }
    }

    /** The argument that grants a command. It is ASCII, since on Windows a JVM's arguments pass through the system's code page. */
    static String grant(String command) {
        return "granted=" + URLEncoder.encode(command, UTF_8);
    }

    /** Three fields and a full stop, by which a line that was cut short is told from a whole one. */
    static String line(String word, String subject, String content) {
        return String.join("\t", word, escape(subject), escape(content), ".");
    }

    static List<String> words(String line) {
        String[] fields = line.split("\t", -1);
        return fields.length == 4 && fields[3].equals(".")
                ? List.of(fields[0], unescape(fields[1]), unescape(fields[2]))
                : List.of("", "", "");
    }

    private static String escape(String text) {
        return text.replace("%", "%25")
                .replace("\t", "%09")
                .replace("\n", "%0A")
                .replace("\r", "%0D");
    }

    private static String unescape(String text) {
        return text.replace("%0D", "\r")
                .replace("%0A", "\n")
                .replace("%09", "\t")
                .replace("%25", "%");
    }
}
