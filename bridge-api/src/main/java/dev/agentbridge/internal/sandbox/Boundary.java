package dev.agentbridge.internal.sandbox;

import dev.agentbridge.internal.config.SandboxSettings;
import dev.agentbridge.internal.os.Platform;
import dev.agentbridge.internal.permission.rules.RuleSet;
import dev.agentbridge.internal.record.TaskRecord;
import dev.agentbridge.internal.store.StateDirectory;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.TaskRequest;
import dev.agentbridge.spi.SandboxProvider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Works out, from the settings, the rules and a task's grants, which of the owner's files and hosts a box may reach. Immutable. */
record Boundary(SandboxSettings settings, RuleSet rules, StateDirectory state, Path configFile, Path home) {
    /** The parts have the meanings that {@link SandboxProvider.Context} gives them. */
    record Access(
            Path root,
            List<Path> hidden,
            List<Path> readable,
            List<Path> writable,
            List<Path> caches,
            List<String> listedHosts,
            List<String> grantedHosts,
            Predicate<String> deniedHosts,
            List<Integer> ports) {

        /** The same for a process that sees this directory in place of the task's, and nothing else that the task can write. */
        Access apartFromTask(Path directory) {
            return new Access(
                    directory, hidden, readable, List.of(), List.of(), listedHosts, List.of(), deniedHosts, ports);
        }
    }

    /** Throws if the standing access or the workspace would open what a box must never reach. */
    void requireSafe(TaskRequest request) {
        List<String> problems = Stream.of(
                        problems("read", settings.read()),
                        problems("write", settings.write()),
                        problems("caches", settings.caches()))
                .flatMap(found -> found)
                .toList();
        if (!problems.isEmpty()) {
            throw new BridgeException(BridgeException.Code.INVALID_CONFIG, problems);
        }
        if (request.isolation() == Isolation.NONE
                && (Platform.real(home).startsWith(request.workspace())
                        || request.workspace().startsWith(state.root()))) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "a sandbox cannot hide the home and the state directory from a task that works in place in "
                            + request.workspace() + "; name a narrower workspace");
        }
    }

    Access accessOf(TaskCaller caller, Path directory) {
        TaskRecord task = caller.task();
        requireSafe(task.request());
        return new Access(
                state.worktreeAround(directory).orElse(task.request().workspace()),
                Stream.concat(Stream.of(state.root(), configFile, home), rules.fixedPaths(true, Grant.READ).stream())
                        .toList(),
                open(
                        Grant.READ,
                        Stream.concat(existing("read", settings.read(), caller), grantedPaths(task, Grant.READ)),
                        caller),
                open(
                        Grant.EDIT,
                        Stream.concat(existing("write", settings.write(), caller), grantedPaths(task, Grant.DIR)),
                        caller),
                settings.caches(),
                settings.hosts(),
                granted(task, Grant.HOST).toList(),
                host -> rules.denying(List.of(Grant.host(host)), task.place()).isPresent(),
                settings.ports());
    }

    /** A path is opened whole or not at all, so one in which a rule denies something stays closed. */
    private List<Path> open(String kind, Stream<Path> named, TaskCaller caller) {
        Stream<Path> byRule = rules.fixedPaths(false, kind).stream()
                .filter(path -> Files.exists(path)
                        && Platform.real(path).equals(path)
                        && problem(path).isEmpty()
                        && !Platform.overlap(path, caller.task().place().checkout()));
        List<Path> opened = new ArrayList<>();
        Stream.concat(named, byRule).forEach(path -> {
            if (rules.mayDenyWithin(path, Grant.READ) || rules.mayDenyWithin(path, kind)) {
                caller.warnings()
                        .accept(path + " stays closed in the sandbox, since a rule denies it or something in it");
            } else {
                opened.add(path);
            }
        });
        return List.copyOf(opened);
    }

    private Stream<String> problems(String key, List<Path> paths) {
        return paths.stream()
                .flatMap(path -> problem(Platform.real(path))
                        .map(problem -> "sandbox." + key + " lists " + path + ", which would open " + problem
                                + "; name a narrower path")
                        .stream());
    }

    private Optional<String> problem(Path real) {
        if (Platform.real(home).startsWith(real)) {
            return Optional.of("the home directory");
        }
        return Stream.of(state.root(), Platform.real(configFile))
                .filter(guarded -> Platform.overlap(guarded, real))
                .map(Path::toString)
                .findFirst();
    }

    private static Stream<Path> existing(String key, List<Path> paths, TaskCaller caller) {
        paths.stream()
                .filter(path -> !Files.exists(path))
                .forEach(path ->
                        caller.warnings().accept("sandbox." + key + " lists " + path + ", which does not exist"));
        return paths.stream().filter(Files::exists);
    }

    /** A link may have taken a granted path's place since the approval, and must not move the grant. */
    private static Stream<Path> grantedPaths(TaskRecord task, String kind) {
        List<Path> paths = granted(task, kind).map(Path::of).toList();
        for (Path path : paths) {
            if (!Platform.real(path).equals(path)) {
                throw new BridgeException(
                        BridgeException.Code.GRANT_REFUSED,
                        "the granted path " + path + " leads through a link; grant the real path");
            }
        }
        return paths.stream();
    }

    private static Stream<String> granted(TaskRecord task, String kind) {
        return task.rerun().grants().stream()
                .filter(grant -> grant.kind().equals(kind))
                .map(Grant::value);
    }
}
