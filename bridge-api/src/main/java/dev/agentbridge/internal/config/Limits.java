package dev.agentbridge.internal.config;

import java.time.Duration;
import org.hibernate.validator.constraints.Range;

/** The bounds on requests, runs and applies. */
public record Limits(
        Duration timeout,
        Duration idleTimeout,
        Duration verifyTimeout,
        Duration gitTimeout,

        @Range(min = 1, max = 8 << 20, message = Limits.BETWEEN)
        long requestBytes,

        @Range(min = 1, max = 10_000, message = Limits.BETWEEN)
        long criteria,

        @Range(min = 1, max = 100_000, message = Limits.BETWEEN)
        long ownedPaths,

        @Range(min = 1, max = 1000, message = Limits.BETWEEN)
        long refusals,

        @Range(min = 64, max = 1 << 20, message = Limits.BETWEEN)
        long responseBytes,

        @Range(min = 1024, max = 1 << 30, message = Limits.BETWEEN)
        long logBytes,

        @Range(min = 1, max = 1_000_000, message = Limits.BETWEEN)
        long applyFiles,

        @Range(min = 1, max = 1L << 40, message = Limits.BETWEEN)
        long applyBytes,

        @Range(min = 1, max = 1L << 40, message = Limits.BETWEEN)
        long importBytes) {

    public static final int LONGEST_GRANT = 4096;
    public static final int MOST_REPAIRS = 10;
    public static final String MODEL = "[^-\\s\\p{Cntrl}][^\\s\\p{Cntrl}]{0,255}";
    static final String BETWEEN = "must be between {min} and {max}";

    static Limits read(Section limits) {
        return new Limits(
                limits.duration("timeout", Duration.ofMinutes(30)),
                limits.duration("idle_timeout", Duration.ofMinutes(10)),
                limits.duration("verify_timeout", Duration.ofMinutes(30)),
                limits.duration("git_timeout", Duration.ofMinutes(30)),
                limits.number("request_bytes", 1 << 20),
                limits.number("criteria", 100),
                limits.number("owned_paths", 1000),
                limits.number("refusals", 100),
                limits.number("response_bytes", 1 << 20),
                limits.number("log_bytes", 8 << 20),
                limits.number("apply_files", 10_000),
                limits.number("apply_bytes", 256 << 20),
                limits.number("import_bytes", 512 << 20));
    }
}
