package dev.agentbridge.internal.checks;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.agentbridge.internal.json.Json;
import dev.agentbridge.model.Change;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Those of some changes that alter what a verify command tests, by the conventions of the common build tools. Immutable. */
record CheckFiles(List<Change> changes, Set<String> editedScripts, List<String> weakenedInlineTests) {
    /** A file that a tool finds as a test by its name. Adding one only adds to the check. */
    private static final Pattern TEST = Pattern.compile(
            "(?:.*/)?(?:"
                    + "(?:Test[^/]*|[^/]*(?:Tests?|TestCase|IT|Spec))\\.(?:java|kt|groovy|scala)"
                    + "|test_[^/]*\\.(?:py|sh|c|cc|cpp)|[^/]*_test\\.(?:py|go|sh|c|cc|cpp)|tests?\\.(?:py|rs)"
                    + "|(?:[^/]*[._-](?:test|spec)|test(?:-[^/]*)?|__tests__/.*)\\.[cm]?[jt]sx?"
                    + "|tests/[^/]*\\.rs)",
            Pattern.DOTALL);

    /** Maven and Gradle find tests only by their folder, so product code there may have any name. */
    private static final Pattern PRODUCT_CODE = Pattern.compile("(?:^|/)src/main/");

    private static final Pattern TEST_FOLDER =
            Pattern.compile("(?:^|/)(?:tests?|spec|__tests__|__mocks__|__snapshots__|__fixtures__|testdata|fixtures|e2e"
                    + "|src/(?:it|test[A-Z]\\w*|\\w+Tests?))/");
    private static final Pattern TOOL_FOLDER =
            Pattern.compile("(?:^|/)(?:\\.mvn|gradle|buildSrc|build-logic|\\.cargo|\\.yarn|node_modules)/");
    private static final Pattern WRAPPER =
            Pattern.compile("(?:mvnw|gradlew)(?:\\.cmd|\\.bat)?|(?:maven|gradle)-wrapper\\.jar");
    private static final Pattern MAKEFILE = Pattern.compile("(?:GNUm|[Mm])akefile|.*\\.mk");
    private static final Pattern SETTINGS = Pattern.compile(String.join(
            "|",
            "pom\\.xml|testng.*\\.xml|junit-platform\\.properties|.*\\.gradle(?:\\.kts)?|gradle\\.properties|checkstyle.*\\.xml",
            "package\\.json|package-lock\\.json|npm-shrinkwrap\\.json|yarn\\.lock|pnpm-.*\\.yaml|\\.(?:npmrc|yarnrc.*|pnpmfile\\.cjs)|[jt]sconfig.*\\.json",
            "(?:jest|vitest|vite|karma|playwright|cypress|ava|babel|eslint|node)\\.(?:config|conf|setup|workspace)\\..*|setupTests\\..*|.*\\.snap",
            "\\.(?:mocharc|taprc|nycrc|c8rc|babelrc|swcrc|eslintrc|eslintignore).*",
            "conftest\\.py|\\.?pytest\\.(?:ini|toml|py)|pyproject\\.toml|setup\\.(?:cfg|py)|tox\\.ini|noxfile\\.py|\\.coveragerc|(?:site|user)customize\\.py|requirements.*\\.txt",
            "go\\.(?:mod|work)|Cargo\\.toml|build\\.rs|rust-toolchain(?:\\.toml)?|nextest\\.toml|CMakeLists\\.txt"));

    private static final Pattern WORD = Pattern.compile("\"([^\"]+)\"|'([^']+)'|[^\\s\"'`;&|<>()=]+");

    /** A word in the place of a command, or of an interpreter's script. */
    private static final Pattern RUN = Pattern.compile(
            "(?m)(?:(?<![\\w.-])(?:(?:ba|z|da)?sh|python[\\d.]*|node|tsx|ruby|perl|java|pwsh|source|exec|then|do|\\.)(?:\\h+-\\S*)*\\h|^|[;&|(`])"
                    + "[\\h@]*(?:\\w+=\\S*\\h+)*(?=[\"']?([\\w./\\\\-]+))");

    private static final int MOST_SCRIPTS_READ = 20;

    /** A file's text by its path, without the changes and with them. */
    record Texts(Function<String, Optional<String>> before, Function<String, Optional<String>> after) {}

    /**
     * @param prefix the workspace's path from the top of the repository: empty, or ending in a slash
     * @param listed the changed paths that the workspace's settings call check files
     */
    static CheckFiles among(List<Change> all, String command, String prefix, Set<String> listed, Texts files) {
        List<String> named =
                WORD.matcher(command).results().map(word -> plain(word.group())).toList();
        Set<String> run = scriptsRunBy(command, prefix, files);
        List<Change> changes = new ArrayList<>();
        Set<String> scripts = new TreeSet<>();
        for (Change change : all) {
            String path = change.path();
            String name = path.substring(path.lastIndexOf('/') + 1);
            boolean isScript = (isAnyOf(run, path) && !isTest(path))
                    || (WRAPPER.matcher(name).matches() && command.matches("(?s).*(mvnw|gradlew).*"))
                    || (MAKEFILE.matcher(name).matches() && run.contains("make"))
                    || (name.equals("package.json")
                            && change.kind() == Change.Kind.MODIFIED
                            && changesTestScripts(path, command, files));
            // A named file that is new and is not run, as in "test -f out", is the work itself.
            if (isScript
                    || listed.contains(path)
                    || followsConvention(path, name)
                    || (change.kind() != Change.Kind.ADDED && isAnyOf(named, path))) {
                changes.add(change);
            }
            if (isScript) {
                scripts.add(path);
            }
        }
        List<String> inline = all.stream()
                .filter(change ->
                        change.kind() == Change.Kind.MODIFIED && change.path().endsWith(".rs"))
                .map(Change::path)
                .filter(path -> weakensInlineTests(path, files))
                .toList();
        return new CheckFiles(changes, scripts, inline);
    }

    List<String> paths() {
        return changes.stream().map(Change::path).toList();
    }

    /** Whether the owner's check is still there as it was, with at most some more tests. */
    boolean onlyAddTests() {
        return changes.stream().allMatch(change -> change.kind() == Change.Kind.ADDED && isTest(change.path()));
    }

    /** The changes that count as weakening the check when no report says what ran. */
    List<String> deletedTestsAndEditedScripts() {
        return changes.stream()
                .filter(change -> editedScripts.contains(change.path())
                        || (change.kind() == Change.Kind.DELETED
                                && (isTest(change.path())
                                        || TEST_FOLDER.matcher(change.path()).find())))
                .map(Change::path)
                .toList();
    }

    private static boolean isTest(String path) {
        return TEST.matcher(path).matches() && !PRODUCT_CODE.matcher(path).find();
    }

    private static boolean followsConvention(String path, String name) {
        return isTest(path)
                || Stream.of(SETTINGS, WRAPPER, MAKEFILE)
                        .anyMatch(names -> names.matcher(name).matches())
                || (!PRODUCT_CODE.matcher(path).find()
                        && (TEST_FOLDER.matcher(path).find()
                                || TOOL_FOLDER.matcher(path).find()));
    }

    /** The programs that a command runs, and those that the owner's shell scripts, Makefile and npm scripts among them run in turn. */
    private static Set<String> scriptsRunBy(String command, String prefix, Texts files) {
        Set<String> run = new LinkedHashSet<>();
        Deque<String> texts = new ArrayDeque<>(List.of(command));
        for (int read = 0; !texts.isEmpty(); ) {
            for (String word : RUN.matcher(texts.remove())
                    .results()
                    .map(found -> plain(found.group(1)))
                    .toList()) {
                if (run.add(word) && read < MOST_SCRIPTS_READ && word.matches(".*\\.(?:ba)?sh|make|npm|yarn|pnpm")) {
                    read++;
                    String file = word.equals("make") ? "Makefile" : word.endsWith("sh") ? word : "package.json";
                    files.before()
                            .apply(prefix + file)
                            .or(() -> prefix.isEmpty()
                                    ? Optional.empty()
                                    : files.before().apply(file))
                            .map(text -> commandsIn(file, text, command))
                            .ifPresent(texts::add);
                }
            }
        }
        return run;
    }

    private static String commandsIn(String file, String text, String command) {
        String joined = text.replaceAll("\\\\\\r?\\n", " ");
        return switch (file) {
            case "package.json" -> String.join("\n", testScripts(text, command).values());
            case "Makefile" ->
                joined.lines().filter(line -> line.startsWith("\t")).collect(joining("\n"));
            default -> joined;
        };
    }

    /** Rust keeps unit tests at the end of the file that they test, so the owner's cannot be put back for a run. */
    private static boolean weakensInlineTests(String path, Texts files) {
        List<String> before = inlineTests(files.before().apply(path));
        List<String> after = inlineTests(files.after().apply(path));
        return !new HashSet<>(after).containsAll(before) || (!before.isEmpty() && ignored(after) > ignored(before));
    }

    private static List<String> inlineTests(Optional<String> source) {
        return source.orElse("")
                .lines()
                .map(String::strip)
                .dropWhile(line -> !line.matches("mod tests? \\{"))
                .filter(line -> !line.isEmpty() && !line.startsWith("use ") && !line.startsWith("//"))
                .toList();
    }

    private static long ignored(List<String> lines) {
        return lines.stream().filter(line -> line.startsWith("#[ignore")).count();
    }

    private static boolean changesTestScripts(String path, String command, Texts files) {
        return command.matches("(?s).*\\b(npm|yarn|pnpm|bun)\\b.*")
                && !testScripts(files.before().apply(path).orElse(""), command)
                        .equals(testScripts(files.after().apply(path).orElse(""), command));
    }

    /** The scripts of a {@code package.json} that a command leads to, with those that npm runs before and after them. */
    private static Map<String, String> testScripts(String manifest, String command) {
        Map<String, String> reached = new TreeMap<>();
        JsonNode scripts = Json.read(manifest).path("scripts");
        Deque<String> texts = new ArrayDeque<>(List.of(command.replaceAll("\\bnpm t\\b", "npm test")));
        while (!texts.isEmpty()) {
            WORD.matcher(texts.remove())
                    .results()
                    .flatMap(word -> Stream.of("", "pre", "post").map(when -> when + word.group()))
                    .filter(name -> scripts.has(name)
                            && reached.putIfAbsent(name, scripts.path(name).asText()) == null)
                    .forEach(name -> texts.add(scripts.path(name).asText()));
        }
        return reached;
    }

    /** A command may change its directory, so a word names each file whose path ends in it. */
    private static boolean isAnyOf(Collection<String> words, String path) {
        return words.stream().anyMatch(word -> path.equals(word) || (path.endsWith(word) && path.endsWith("/" + word)));
    }

    private static String plain(String word) {
        return word.replaceAll("^[\"']|[\"']$", "").replace('\\', '/').replaceFirst("^(?:\\.{1,2}/|\\$PWD/)+", "");
    }
}
