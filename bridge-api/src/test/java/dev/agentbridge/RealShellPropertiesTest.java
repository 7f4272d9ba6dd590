package dev.agentbridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.permission.rules.Place;
import dev.agentbridge.internal.permission.rules.RuleEntry;
import dev.agentbridge.internal.permission.rules.RuleSet;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Rule;
import dev.agentbridge.model.RuleVerdict;
import dev.agentbridge.testing.NeedsSh;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.statistics.Statistics;

/** Runs what the rules allow in real shells, whose only programs write down how they were called. */
@NeedsSh
class RealShellPropertiesTest {
    private static final Pattern WITHIN_THE_RULES = Pattern.compile("(?s)<one>.*|<two><sub>.*|<two><exact>");

    @Provide
    Arbitrary<String> commands() {
        Arbitrary<String> ordinary = Arbitraries.of(
                " a",
                " 'b; bad'",
                " \"c | bad\"",
                " 2>&1",
                " >/dev/null",
                " \\; bad",
                " *",
                " '$(bad)'",
                " \"\\$(bad)\"",
                "; one",
                " && two sub",
                " | two exact",
                " || one",
                "\none",
                " \\\n",
                " {a,b}",
                "'",
                "\"");
        Arbitrary<String> tricky = Arbitraries.of(
                " ",
                "bad",
                "two",
                "\\",
                "$",
                "(",
                ")",
                "`",
                ";",
                "&",
                "|",
                "\n",
                "#",
                ">",
                "<",
                "2",
                "=",
                "{",
                "}",
                "!",
                "\t",
                "$(bad)",
                "`bad`",
                " > f",
                " <(bad)",
                "; bad",
                "\nbad",
                " & bad",
                " X=1 ",
                "$'\\''",
                " #'\n",
                " <<E\n",
                "${X:=bad}",
                "2>&1",
                ">/dev/null");
        Arbitrary<String> start = Arbitraries.of(
                "one", "two sub", "two exact", "'one'", "o\\ne", "two", "X=1 one", "Y=1 one", "'Y=1' one");
        return Combinators.combine(
                        start,
                        Arbitraries.frequencyOf(Tuple.of(3, ordinary), Tuple.of(1, tricky))
                                .list()
                                .ofMaxSize(7))
                .as((first, rest) -> first + String.join("", rest));
    }

    @Property(seed = "16", tries = 1500)
    void nothingThatIsAllowedStartsAProgramOutsideTheRules(@ForAll("commands") String command) throws Exception {
        RuleSet rules = new RuleSet(
                Stream.of("one *", "Y=1 one *", "two sub *", "two exact")
                        .map(words -> new RuleEntry(Rule.allow("command:" + words), Optional.empty(), false, ""))
                        .toList(),
                Optional.empty(),
                Map.of());
        boolean allowed =
                rules.check(Grant.command(command), Place.of(Path.of("").toAbsolutePath()))
                                .outcome()
                        == RuleVerdict.Outcome.ALLOW;
        Statistics.collect(allowed);
        Statistics.coverage(seen -> seen.check(true).count(count -> {
            assertThat(count).as("the commands that were run").isGreaterThan(200);
        }));
        if (!allowed) {
            return;
        }
        try (Bench bench = new Bench()) {
            Path programs = bench.directory("programs");
            Path calls = bench.directory("calls");
            Path work = bench.directory("work");
            for (String name : List.of("one", "two", "bad")) {
                Files.writeString(
                                programs.resolve(name),
                                "#!/bin/sh\nprintf '<%s>' " + name + " \"$@\" > " + calls + "/$$\n")
                        .toFile()
                        .setExecutable(true);
            }
            for (String shell : List.of("/bin/sh", "/bin/bash")) {
                ProcessBuilder run = new ProcessBuilder(shell, "-c", command)
                        .directory(work.toFile())
                        .redirectErrorStream(true);
                run.environment().clear();
                run.environment().put("PATH", programs.toString());
                Process process = run.start();
                process.getOutputStream().close();
                assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
                        .as("what %s complained of", shell)
                        .isEmpty();
                assertThat(process.waitFor()).isZero();
            }
            assertThat(Disk.entries(calls))
                    .isNotEmpty()
                    .allSatisfy(call -> assertThat(call).content().matches(WITHIN_THE_RULES));
            assertThat(work).isEmptyDirectory();
        }
    }
}
