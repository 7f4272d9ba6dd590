package dev.agentbridge.agents.internal;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Profile;
import dev.agentbridge.spi.RunContext;
import dev.agentbridge.spi.Setting;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The permission modes of agy and Claude Code, lowest first. */
public enum PermissionLevel {
    ASK("ask", "nothing beyond the agent's own rules"),
    ACCEPT_EDITS("accept-edits", "changing any file in the working directory without asking"),
    AUTO("auto", "every edit and command that the agent's own review considers safe"),
    FULL("full", "every tool and command that is not explicitly denied");

    private final String word;
    private final String exposes;

    PermissionLevel(String word, String exposes) {
        this.word = word;
        this.exposes = exposes;
    }

    public static Setting setting() {
        return Setting.choice(
                "level", Stream.of(values()).map(level -> level.word).toList());
    }

    /**
     * The level for this run: in the sandbox, the full one. Outside, the highest one granted, or else the lower of the profile's level now and when the task
     * was submitted.
     */
    public static PermissionLevel of(RunContext run) {
        if (run.isSandboxed()) {
            return FULL;
        }
        PermissionLevel fallback = run.isolation() == Isolation.WORKTREE ? ACCEPT_EDITS : ASK;
        PermissionLevel standing = Collections.min(List.of(
                of(run.profile()).orElse(fallback), of(run.submittedProfile()).orElse(fallback)));
        return run.granted(Grant.LEVEL).stream()
                .map(PermissionLevel::named)
                .max(Comparator.naturalOrder())
                .orElse(standing);
    }

    public static List<String> audit(Profile profile) {
        return of(profile)
                .filter(level -> level.compareTo(AUTO) >= 0)
                .map(level ->
                        "the profile's level is " + level.word + ", so little or nothing will reach the approval queue")
                .stream()
                .toList();
    }

    public GrantOption option() {
        return GrantOption.of(new Grant(Grant.LEVEL, word), exposes).withWide(compareTo(AUTO) >= 0);
    }

    private static Optional<PermissionLevel> of(Profile profile) {
        return profile.text("level").map(PermissionLevel::named);
    }

    private static PermissionLevel named(String word) {
        return Stream.of(values())
                .filter(level -> level.word.equals(word))
                .findFirst()
                .orElseThrow(() ->
                        new BridgeException(BridgeException.Code.GRANT_REFUSED, "there is no level \"" + word + "\""));
    }
}
