package dev.agentbridge.internal.config;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;

import dev.agentbridge.internal.permission.rules.RepositoryLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the layers that hold in one directory. What is written for one worktree of a repository holds in all of them. Immutable. */
final class HoldingLayers {
    private static final int TOP_LEVEL = Integer.MIN_VALUE;

    /**
     * A layer that holds.
     *
     * @param layer as it reads in this worktree
     * @param depth how narrow it is
     * @param isOwn whether it was written for this worktree
     * @param unconfirmed a checkout through which it was found, and which only claims to belong to the repository
     */
    private record Match(
            SettingsLayer written,
            SettingsLayer layer,
            int depth,
            boolean isOwn,
            Optional<RepositoryLayout> unconfirmed) {
        boolean isSure() {
            return unconfirmed.isEmpty();
        }
    }

    private final Path workspace;
    private final List<RepositoryLayout> checkouts;
    private final List<SettingsLayer> configured;
    private final List<SettingsLayer> remembered;
    private final List<Match> configuredHere;
    private final List<Match> rememberedHere;

    HoldingLayers(Path workspace, List<SettingsLayer> configured, List<SettingsLayer> remembered) {
        this.workspace = workspace;
        this.checkouts = RepositoryLayout.around(workspace);
        this.configured = configured;
        this.remembered = remembered;
        this.configuredHere = matches(configured);
        this.rememberedHere = matches(remembered);
    }

    Optional<RepositoryLayout> checkout() {
        return checkouts.stream().findFirst();
    }

    /** Of the configuration's entries only the narrowest holds in full, but none can drop a wider one's restrictions. */
    List<SettingsLayer> weakestFirst() {
        int narrowest = narrowestConfigured();
        Stream<Match> owners = configuredHere.stream()
                .map(match -> match.depth == narrowest || match.depth == TOP_LEVEL
                        ? match
                        : new Match(
                                match.written,
                                match.layer.restrictions(),
                                match.depth,
                                match.isOwn,
                                match.unconfirmed));
        // The sort keeps this order among equals, so that the owner's file beats what was remembered.
        return Stream.concat(rememberedHere.stream(), owners)
                .sorted(comparingInt(Match::depth))
                .map(match -> match.isSure() ? match.layer : match.layer.restrictions())
                .toList();
    }

    /** The configuration's entries for exactly this directory. */
    Stream<SettingsLayer> configuredExactly() {
        return configuredHere.stream()
                .filter(match -> match.isSure() && match.depth == workspace.getNameCount())
                .map(Match::layer);
    }

    /** Says which settings may have been meant for this directory, and do not hold. */
    List<String> lapses() {
        Stream<String> claims = Stream.concat(configuredHere.stream(), rememberedHere.stream())
                .filter(match -> !match.layer.equals(match.layer.restrictions()))
                .flatMap(match -> match.unconfirmed.stream())
                .map(checkout -> "the repository " + checkout.repository() + " does not list " + checkout.top()
                        + " as a worktree, so the two share only denies and the demand for the sandbox; if it is one, run"
                        + " \"git worktree repair\" there, or set core.worktree if it is the main one");
        Stream<String> movedAway = gone(remembered, rememberedHere)
                .map(directory -> "the settings that are remembered for " + directory
                        + " hold nowhere, since that folder is gone; move them to its new place, or forget them");
        // One configuration may serve several machines, so its other entries matter only where none fits.
        Stream<String> misnamed = gone(configured, configuredHere)
                .filter(directory -> narrowestConfigured()
                        < checkout()
                                .map(RepositoryLayout::top)
                                .orElse(workspace)
                                .getNameCount())
                .map(
                        directory -> "the configuration's settings for " + directory
                                + " hold nowhere, since there is no such folder; correct that key under \"workspaces\", or remove it");
        return Stream.of(claims, movedAway, misnamed)
                .flatMap(some -> some)
                .distinct()
                .toList();
    }

    private int narrowestConfigured() {
        return configuredHere.stream()
                .filter(Match::isSure)
                .mapToInt(Match::depth)
                .max()
                .orElse(TOP_LEVEL);
    }

    private static Stream<Path> gone(List<SettingsLayer> layers, List<Match> matches) {
        return layers.stream()
                .filter(layer ->
                        !layer.setsNothing() && matches.stream().noneMatch(match -> match.written.equals(layer)))
                .flatMap(layer -> layer.directory().stream())
                .filter(directory -> !Files.isDirectory(directory));
    }

    /** This worktree's own come last, and so beat another's. */
    private List<Match> matches(List<SettingsLayer> layers) {
        return layers.stream()
                .flatMap(layer -> waysToHold(layer).stream()
                        .max(comparing(Match::isSure)
                                .thenComparingInt(Match::depth)
                                .thenComparing(Match::isOwn))
                        .stream())
                .sorted(comparing(Match::isOwn))
                .toList();
    }

    private List<Match> waysToHold(SettingsLayer layer) {
        Path directory = layer.directory().orElse(null);
        if (directory == null) {
            return List.of(new Match(layer, layer, TOP_LEVEL, true, Optional.empty()));
        }
        List<Match> ways = new ArrayList<>();
        if (workspace.startsWith(directory)) {
            ways.add(new Match(layer, layer, directory.getNameCount(), true, Optional.empty()));
        }
        for (RepositoryLayout own : checkouts) {
            own.siblingAround(directory).ifPresent(other -> {
                Path here = own.counterpart(other, directory);
                if (workspace.startsWith(here)) {
                    ways.add(new Match(layer, layer.at(here), here.getNameCount(), false, unconfirmed(own, other)));
                }
            });
            if (own.repository().startsWith(directory)) {
                int above = own.repository().getNameCount() - directory.getNameCount();
                ways.add(new Match(
                        layer, layer.at(own.top()), own.top().getNameCount() - above, false, unconfirmed(own)));
            }
        }
        return ways;
    }

    private static Optional<RepositoryLayout> unconfirmed(RepositoryLayout... involved) {
        return Stream.of(involved).filter(checkout -> !checkout.isConfirmed()).findFirst();
    }
}
