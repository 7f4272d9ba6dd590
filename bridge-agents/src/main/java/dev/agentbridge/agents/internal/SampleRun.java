package dev.agentbridge.agents.internal;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.Profile;
import dev.agentbridge.model.Usage;
import dev.agentbridge.spi.Installation;
import dev.agentbridge.spi.RunContext;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A run that never starts a program, for looking at what an adapter would do. */
public final class SampleRun implements RunContext {
    public static final String PROMPT = "# Task\n\nthe-sample-task\n";

    public final List<String> warnings = new ArrayList<>();
    public Profile profile;
    public Profile submittedProfile;
    public Installation installation = Installation.of("", Set.of());
    public Map<String, String> environment = Map.of();
    public Reply reply = new Reply(1, "", "");
    public List<Grant> grants = List.of();
    public Isolation isolation = Isolation.NONE;
    public boolean holdsRequests;
    public boolean imported;

    public @Nullable String conversationId;

    public Usage earlierUsage = Usage.NONE;
    public Instant startedAt = Instant.EPOCH;

    private final Path directory;

    public SampleRun(String type, Path directory) {
        this.profile = Profile.of(type, type);
        this.submittedProfile = profile;
        this.directory = directory;
    }

    @Override
    public Profile profile() {
        return profile;
    }

    @Override
    public Map<String, String> environment() {
        return environment;
    }

    @Override
    public Path home() {
        return directory.resolve("home");
    }

    @Override
    public Path directory() {
        return directory.resolve("project");
    }

    @Override
    public Installation installation() {
        return installation;
    }

    @Override
    public Reply query(List<String> arguments, Map<String, String> variables) {
        return reply;
    }

    @Override
    public String prompt() {
        return PROMPT;
    }

    @Override
    public Optional<String> model() {
        return profile.text("model");
    }

    @Override
    public Isolation isolation() {
        return isolation;
    }

    @Override
    public Duration timeout() {
        return Duration.ofMinutes(1);
    }

    @Override
    public List<Grant> grants() {
        return grants;
    }

    @Override
    public Profile submittedProfile() {
        return submittedProfile;
    }

    @Override
    public Optional<String> conversationId() {
        return Optional.ofNullable(conversationId);
    }

    @Override
    public Usage earlierUsage() {
        return earlierUsage;
    }

    @Override
    public boolean holdsRequests() {
        return holdsRequests;
    }

    @Override
    public boolean isImported() {
        return imported;
    }

    @Override
    public Instant startedAt() {
        return startedAt;
    }

    @Override
    public void warn(String message) {
        warnings.add(message);
    }
}
