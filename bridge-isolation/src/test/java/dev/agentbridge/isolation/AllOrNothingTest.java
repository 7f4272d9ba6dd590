package dev.agentbridge.isolation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.model.ApplyResult;
import dev.agentbridge.testing.NeedsSh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.statistics.Statistics;
import org.jspecify.annotations.Nullable;

/** Random edits by an agent and an owner, judged against a model that knows nothing of git. */
@NeedsSh
class AllOrNothingTest {
    private static final List<String> PATHS = List.of("a", "b c", "é*", "d/x", "d/y", "d", "a/z", "new", "e/f/g");
    private static final Text ORIGINAL = new Text(List.of("0", "0", "0"), false);
    private static final Map<String, Text> BASE =
            PATHS.stream().limit(5).collect(Collectors.toMap(path -> path, path -> ORIGINAL));

    /** A file with three places to edit, far enough apart to merge. */
    record Text(List<String> places, boolean executable) {
        String bytes() {
            return "first é " + places.get(0) + "\r\n1\n2\n3\n4\nsecond " + places.get(1) + "\n5\n6\n7\n8\nthird "
                    + places.get(2);
        }
    }

    enum Action {
        FIRST,
        SECOND,
        THIRD,
        CHMOD,
        DELETE
    }

    record Edit(String path, Action action, String word) {
        void applyTo(Map<String, Text> tree) {
            if (action == Action.DELETE) {
                tree.remove(path);
                return;
            }
            tree.keySet().removeIf(other -> clash(path, other));
            Text old = tree.getOrDefault(path, ORIGINAL);
            List<String> places = new ArrayList<>(old.places());
            switch (action) {
                case FIRST -> places.set(0, word);
                case SECOND -> places.set(1, word);
                case THIRD -> places.set(2, word);
                default -> {}
            }
            tree.put(path, new Text(places, old.executable() ^ (action == Action.CHMOD)));
        }
    }

    @Provide
    Arbitrary<List<Edit>> edits() {
        return Combinators.combine(
                        Arbitraries.oneOf(Arbitraries.of(PATHS), Arbitraries.of("a", "d/x")),
                        Arbitraries.of(Action.class),
                        Arbitraries.of("x", "y"))
                .as(Edit::new)
                .list()
                .ofMaxSize(4);
    }

    @Property(tries = 100, seed = "20240607", shrinking = ShrinkingMode.BOUNDED, edgeCases = EdgeCasesMode.NONE)
    void theCheckoutEndsAsTheExpectedTreeOrAsItWas(
            @ForAll("edits") List<Edit> byAgent,
            @ForAll("edits") List<Edit> committed,
            @ForAll("edits") List<Edit> uncommitted,
            @ForAll boolean staged)
            throws IOException {
        Map<String, Text> agents = edited(BASE, byAgent);
        Map<String, Text> head = edited(BASE, committed);
        Map<String, Text> working = edited(head, uncommitted.stream().limit(2).toList());
        Path directory = Files.createTempDirectory("all-or-nothing");
        try {
            Project project = new Project(directory);
            write(project.checkout, BASE);
            write(project.startWith("").worktree, agents);
            write(project.checkout, head);
            project.ownerCommits("");
            write(project.checkout, working);
            project.owner(staged ? "git add -A" : "");
            Map<String, String> before = project.state();

            ApplyResult result = project.applier().freeze().apply();

            Optional<Map<String, Text>> expected = expected(agents, head, working);
            assertThat(result)
                    .isInstanceOf(expected.isPresent() ? ApplyResult.Applied.class : ApplyResult.Refused.class);
            if (expected.isPresent()) {
                Path model = Files.createDirectory(directory.resolve("model"));
                write(model, expected.get());
                assertThat(Project.contents(project.checkout)).isEqualTo(Project.contents(model));
                assertThat(project.read(".git/index")).isEqualTo(before.get(".git/index"));
            } else {
                assertThat(project.state()).isEqualTo(before);
            }
            boolean overlaps =
                    PATHS.stream().anyMatch(path -> differs(path, BASE, agents) && differs(path, BASE, head));
            Statistics.collect(expected.isEmpty() ? "refused" : overlaps ? "merged" : "applied");
            Statistics.coverage(coverage -> Stream.of("refused", "merged", "applied")
                    .forEach(outcome -> coverage.check(outcome).count(count -> count >= 5)));
        } finally {
            Trash.remove(directory);
        }
    }

    /** The working files with the agent's changes merged in; empty when the apply has to be refused. */
    private static Optional<Map<String, Text>> expected(
            Map<String, Text> agents, Map<String, Text> head, Map<String, Text> working) {
        Map<String, Text> result = new TreeMap<>(working);
        for (String path : PATHS) {
            if (!differs(path, BASE, agents)) {
                continue;
            }
            if (differs(path, working, head) && differs(path, working, BASE)) {
                return Optional.empty();
            }
            if (!differs(path, working, BASE) || !differs(path, working, agents)) {
                result.compute(path, (unused, old) -> agents.get(path));
                continue;
            }
            Optional<Text> merged =
                    BASE.containsKey(path) ? merge(working.get(path), agents.get(path)) : Optional.empty();
            if (merged.isEmpty()) {
                return Optional.empty();
            }
            result.put(path, merged.get());
        }
        boolean possible = result.keySet().stream()
                .noneMatch(one -> result.keySet().stream().anyMatch(other -> clash(one, other)));
        return possible && !agents.equals(BASE) ? Optional.of(result) : Optional.empty();
    }

    private static Optional<Text> merge(@Nullable Text ours, @Nullable Text theirs) {
        if (ours == null || theirs == null) {
            return Optional.empty();
        }
        List<String> places = new ArrayList<>();
        for (int i = 0; i < ORIGINAL.places().size(); i++) {
            Set<String> edits =
                    new HashSet<>(List.of(ours.places().get(i), theirs.places().get(i)));
            edits.remove("0");
            if (edits.size() > 1) {
                return Optional.empty();
            }
            places.add(edits.stream().findFirst().orElse("0"));
        }
        return Optional.of(new Text(places, ours.executable() || theirs.executable()));
    }

    private static boolean differs(String path, Map<String, Text> one, Map<String, Text> other) {
        return !Objects.equals(one.get(path), other.get(path));
    }

    private static boolean clash(String one, String other) {
        return one.startsWith(other + "/") || other.startsWith(one + "/");
    }

    private static Map<String, Text> edited(Map<String, Text> tree, List<Edit> edits) {
        Map<String, Text> result = new TreeMap<>(tree);
        edits.forEach(edit -> edit.applyTo(result));
        return result;
    }

    private static void write(Path root, Map<String, Text> tree) throws IOException {
        Disk.names(root).stream()
                .filter(name -> !name.equals(".git"))
                .forEach(name -> Trash.remove(root.resolve(name)));
        for (Map.Entry<String, Text> file : tree.entrySet()) {
            Path path = root.resolve(file.getKey());
            Files.createDirectories(Disk.parent(path));
            Files.writeString(path, file.getValue().bytes(), ISO_8859_1);
            assertThat(path.toFile().setExecutable(file.getValue().executable(), false))
                    .isTrue();
        }
    }
}
