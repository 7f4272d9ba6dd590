package dev.agentbridge.isolation;

import dev.agentbridge.isolation.git.Checkout;
import dev.agentbridge.isolation.git.Git;
import dev.agentbridge.model.BridgeException;
import dev.agentbridge.spi.RemoteRepository;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jgit.lib.Repository;

/** The remote {@code origin} of a checkout, or its only one. Not thread-safe. */
record GitRemote(Checkout checkout, String name, Path scratch) implements RemoteRepository {
    private static final String HEADS = "refs/heads/";

    static GitRemote of(Checkout checkout, Path scratch) {
        List<String> names = checkout.git().text("remote").lines().toList();
        if (!names.contains("origin") && names.size() != 1) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    checkout.top() + " has no remote named origin; add one with \"git remote add\"");
        }
        return new GitRemote(checkout, names.size() == 1 ? names.get(0) : "origin", scratch);
    }

    static String hiddenRef(String branch) {
        return "refs/agent-bridge/published/" + branch;
    }

    @Override
    public String address() {
        return checkout.git().query("config", "remote." + name + ".url").orElse("");
    }

    /** An unknown base is the branch that is checked out, if the remote has one of that name, and else the remote's default. */
    @Override
    public Branch fetch(String branch, Optional<String> into) {
        Git git = checkout.git();
        String own = into.filter(known -> Repository.isValidRefName(HEADS + known))
                .map(known -> HEADS + known)
                .or(() -> git.query("symbolic-ref", "-q", "HEAD"))
                .filter(ref -> !ref.equals(HEADS + branch))
                .orElse("HEAD");
        Map<String, String> refs = new HashMap<>();
        git.text("ls-remote", "--symref", name, "HEAD", own, HEADS + branch, hiddenRef(branch))
                .lines()
                .map(line -> line.split("\t", 2))
                .forEach(fields -> refs.putIfAbsent(fields[1], fields[0].replaceFirst("^ref: ", "")));
        String base = own.startsWith(HEADS) && refs.containsKey(own) ? own : refs.getOrDefault("HEAD", "");
        if (!base.startsWith(HEADS)) {
            throw new BridgeException(
                    BridgeException.Code.INVALID_REQUEST,
                    "the remote " + name + " has no default branch to go into; push one first");
        }
        List<String> arguments = new ArrayList<>(List.of(
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-recurse-submodules",
                "--no-write-fetch-head",
                name,
                "+" + base + ":" + tracking(base)));
        if (refs.containsKey(HEADS + branch)) {
            arguments.add("+" + HEADS + branch + ":" + tracking(HEADS + branch));
        }
        Optional<String> hidden = Optional.ofNullable(refs.get(hiddenRef(branch)));
        hidden.ifPresent(any -> arguments.add(hiddenRef(branch)));
        git.text(arguments.toArray(String[]::new));
        return new PublishedBranch(
                this,
                branch,
                base.substring(HEADS.length()),
                git.findCommit(tracking(base)).orElseThrow(),
                refs.containsKey(HEADS + branch) ? git.findCommit(tracking(HEADS + branch)) : Optional.empty(),
                hidden);
    }

    private String tracking(String ref) {
        return "refs/remotes/" + name + "/" + ref.substring(HEADS.length());
    }
}
