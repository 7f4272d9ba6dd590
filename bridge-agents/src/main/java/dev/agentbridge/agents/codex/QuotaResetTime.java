package dev.agentbridge.agents.codex;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads when a usage limit resets, which codex gives only as local clock text. */
final class QuotaResetTime {
    private static final Pattern STATED = Pattern.compile(
            "(?i)try again at (?:([a-z]{3} \\d{1,2})(?:st|nd|rd|th)?(, \\d{4}),? )?(\\d{1,2}:\\d{2} [AP]M)");

    private QuotaResetTime() {}

    static Optional<Duration> in(String message, ZonedDateTime now) {
        Matcher stated = STATED.matcher(message);
        if (!stated.find()) {
            return Optional.empty();
        }
        try {
            LocalDate day = stated.group(1) == null
                    ? now.toLocalDate()
                    : LocalDate.parse(
                            stated.group(1) + stated.group(2), DateTimeFormatter.ofPattern("MMM d, uuuu", Locale.US));
            // The seconds are cut off, so the reset can be up to a minute later.
            ZonedDateTime reset = day.atTime(
                            LocalTime.parse(stated.group(3), DateTimeFormatter.ofPattern("h:mm a", Locale.US)))
                    .atZone(now.getZone())
                    .plusMinutes(1);
            return Optional.of(Duration.between(now, reset)).filter(wait -> !wait.isNegative());
        } catch (DateTimeException unreadable) {
            return Optional.empty();
        }
    }
}
