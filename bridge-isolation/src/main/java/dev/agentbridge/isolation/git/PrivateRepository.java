package dev.agentbridge.isolation.git;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Links;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.os.Trash;
import dev.agentbridge.internal.os.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A repository for one task. It reads the owner's objects and settings and has a copy of the branches and tags, so nothing that git
 * does in it reaches the owner's. A sandbox gets a further copy, from which only data comes back, and never a setting or a hook.
 *
 * @param folder holds the git directory, and beside it what the bridge knows about that
 */
public record PrivateRepository(Path folder) {
    /** The settings that a sandbox gets too. Remotes and helpers can hold tokens, so they are not among them. */
    private static final String PORTABLE_SETTINGS = "^(core\\.(repositoryformatversion|filemode|ignorecase|symlinks"
            + "|autocrlf|eol|precomposeunicode|sparsecheckout|sparsecheckoutcone)|extensions\\.objectformat"
            + "|user\\.(name|email)|filter\\.lfs\\..*)$";

    private static final String OWNERS_SETTINGS = "owner.config";
    private static final String ALTERNATES = "objects/info/alternates";
    private static final Pattern DATA = Pattern.compile("HEAD|index|sharedindex\\..*|refs|packed-refs|logs");

    /** The private repository whose git directory this is, if it is one. */
    public static Optional<PrivateRepository> withGitDirectory(Path gitDirectory) {
        return Optional.of(new PrivateRepository(Disk.parent(gitDirectory)))
                .filter(found -> found.gitDirectory().equals(gitDirectory) && found.exists());
    }

    public Path gitDirectory() {
        return folder.resolve("git");
    }

    public boolean exists() {
        return Files.isRegularFile(ownerFile());
    }

    /** The owner's common git directory. */
    public Path owner() {
        return Path.of(Disk.read(ownerFile()).orElseThrow());
    }

    /**
     * Makes the repository, with no index yet.
     *
     * @param owner git in the owner's checkout, which has these two directories
     * @param head a commit, or {@code ref: } and a branch
     */
    public void create(Git owner, Path ownersGitDirectory, Path commonDirectory, Path workTree, String head)
            throws IOException {
        Path git = gitDirectory();
        for (String name : List.of("objects/info", "refs/heads", "refs/tags", "hooks", "info", "logs", "modules")) {
            Disk.directory(git.resolve(name));
        }
        byte[] refs = owner.bytes(
                new byte[0],
                "for-each-ref",
                "--format=%(objectname) %(refname)",
                "refs/heads",
                "refs/tags",
                "refs/remotes");
        Files.write(git.resolve("packed-refs"), refs);
        Files.write(firstRefs(), refs);
        Files.writeString(git.resolve("HEAD"), head + "\n");
        // As for a linked worktree, the git directory names the one work tree that may claim it.
        Files.writeString(git.resolve("gitdir"), workTree.resolve(".git") + "\n");
        for (String name : List.of("shallow", "info/exclude", "info/attributes")) {
            Trees.copyRegularFiles(Platform.real(commonDirectory.resolve(name)), git.resolve(name));
        }
        Trees.copyRegularFiles(ownersGitDirectory.resolve("info/sparse-checkout"), git.resolve("info/sparse-checkout"));
        Files.writeString(git.resolve("config"), setting("include.path", OWNERS_SETTINGS));
        configure(Stream.concat(owner.settings(PORTABLE_SETTINGS).stream(), Stream.of(Map.entry("core.bare", "false")))
                .toList());
        linkTo(owner, ownersGitDirectory, commonDirectory);
    }

    /** Points the repository at the owner's, also after that has moved. */
    public void linkTo(Git owner, Path ownersGitDirectory, Path commonDirectory) throws IOException {
        Path git = gitDirectory();
        Files.writeString(git.resolve(ALTERNATES), quoted(commonDirectory.resolve("objects")) + "\n");
        Files.writeString(
                git.resolve(OWNERS_SETTINGS), "[include]\npath = " + quoted(commonDirectory.resolve("config")) + "\n");
        List<Map.Entry<String, String>> commands = owner.settings(Filters.COMMANDS);
        Files.write(
                filterNames(),
                commands.stream()
                        .filter(filter -> !Filters.isLfs(filter.getValue()))
                        .map(filter -> filter.getKey().replaceAll("^filter\\.|\\.\\w+$", ""))
                        .toList());
        if (Platform.OS.isPosix()) {
            String filters = commands.stream()
                    .map(filter -> filter.getKey() + " " + filter.getValue())
                    .collect(joining("\n"));
            linkFilesOfFilters(filters, commonDirectory);
            linkFilesOfFilters(filters, ownersGitDirectory);
        }
        Files.writeString(ownerFile(), commonDirectory.toString());
    }

    /** Adds settings, which a sandbox gets too. */
    public void configure(List<Map.Entry<String, String>> settings) throws IOException {
        Files.writeString(
                gitDirectory().resolve("config"),
                settings.stream()
                        .map(setting -> setting(setting.getKey(), setting.getValue()))
                        .collect(joining()),
                StandardOpenOption.APPEND,
                NOFOLLOW_LINKS);
    }

    /** Git in this repository, with the environment and supervision of another. */
    public Git git(Git like) {
        return like.on(gitDirectory(), folder);
    }

    /**
     * The git directory for a sandbox. Every box uses the same one until {@link #takeBack}, and it outlasts a crash.
     *
     * @param onWorkTree git with the work tree as its directory
     * @param ownersObjects where the box sees the owner's objects
     */
    public Path lend(Git onWorkTree, Path ownersObjects) throws IOException {
        if (!Files.exists(lent())) {
            Path draft = Trash.temporaryIn(folder);
            Trees.copyRegularFiles(gitDirectory(), draft);
            Files.deleteIfExists(draft.resolve(OWNERS_SETTINGS));
            Disk.directory(draft.resolve("refs"));
            FilteredFiles.replaceBlobs(
                    onWorkTree.on(draft, onWorkTree.directory()),
                    Disk.read(filterNames()).orElse("").lines().collect(toSet()));
            Files.writeString(draft.resolve(ALTERNATES), ownersObjects + "\n");
            Disk.rename(draft, lent());
        }
        return lent();
    }

    /** Takes over the commits, refs and index from the sandbox's copy, if there is one. It can be repeated after a crash. */
    public void takeBack() {
        if (!Files.exists(lent())) {
            return;
        }
        try {
            Path objects = lent().resolve("objects");
            for (String name : Links.isPlainDirectory(objects) ? Disk.names(objects) : List.<String>of()) {
                if (!name.equals("info")) {
                    Trees.copyRegularFiles(
                            objects.resolve(name),
                            gitDirectory().resolve("objects").resolve(name));
                }
            }
            Disk.names(gitDirectory()).stream()
                    .filter(DATA.asMatchPredicate())
                    .forEach(name -> Trash.removeNow(gitDirectory().resolve(name)));
            for (String name : Disk.names(lent())) {
                if (DATA.matcher(name).matches()) {
                    Trees.copyRegularFiles(lent().resolve(name), gitDirectory().resolve(name));
                }
            }
            Trash.removeNow(Disk.directory(gitDirectory().resolve(FilteredFiles.REPLACEMENTS)));
        } catch (IOException e) {
            throw Disk.failure("write", gitDirectory(), e);
        }
        dropLent();
    }

    /** Drops the sandbox's copy unread. */
    public void dropLent() {
        Trash.remove(lent());
    }

    /** Whether anything has been committed, stashed or staged here. */
    boolean hasOwnObjects() {
        return Disk.names(gitDirectory().resolve("objects")).stream().anyMatch(name -> !name.equals("info"));
    }

    /** What the owner's branches and tags pointed at when this repository was made. */
    Stream<String> firstTips() {
        return Disk.read(firstRefs()).orElse("").lines().map(line -> line.substring(0, line.indexOf(' ')));
    }

    /** Links each entry of a git directory that a filter's name or command mentions, such as git-crypt's keys. */
    private void linkFilesOfFilters(String filters, Path directory) throws IOException {
        for (String name : filters.isEmpty() ? List.<String>of() : Disk.names(directory)) {
            Path link = gitDirectory().resolve(name);
            Pattern mention = Pattern.compile("(?m)(?:^filter\\.|/)" + Pattern.quote(name) + "(?![\\w-])");
            if (mention.matcher(filters).find()
                    && !DATA.matcher(name).matches()
                    && (Files.isSymbolicLink(link) || !Files.exists(link))) {
                Files.deleteIfExists(link);
                Files.createSymbolicLink(link, directory.resolve(name));
            }
        }
    }

    private Path lent() {
        return folder.resolve("lent");
    }

    private Path ownerFile() {
        return folder.resolve("owner");
    }

    private Path filterNames() {
        return folder.resolve("filters");
    }

    private Path firstRefs() {
        return folder.resolve("first-refs");
    }

    /** The text of one setting in a git configuration file. */
    public static String setting(String key, String value) {
        int first = key.indexOf('.');
        int last = key.lastIndexOf('.');
        String subsection = first == last ? "" : " " + quoted(key.substring(first + 1, last));
        return "[" + key.substring(0, first) + subsection + "]\n" + key.substring(last + 1) + " = " + quoted(value)
                + "\n";
    }

    private static String quoted(Path path) {
        return quoted(Platform.withSlashes(path.toString()));
    }

    static String quoted(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
    }
}
