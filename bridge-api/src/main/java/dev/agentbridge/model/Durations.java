package dev.agentbridge.model;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as the configuration and the command line write them. The methods are pure, and safe on any thread. */
public final class Durations {
    private static final Pattern FORM =
            Pattern.compile("(?:(\\d{1,6})d)?(?:(\\d{1,6})h)?(?:(\\d{1,6})m)?(?:(\\d{1,9})s?)?");
    private static final List<ChronoUnit> UNITS =
            List.of(ChronoUnit.DAYS, ChronoUnit.HOURS, ChronoUnit.MINUTES, ChronoUnit.SECONDS);

    private Durations() {}

    /** Reads {@code 90s}, {@code 10m}, {@code 1h30m}, {@code 30d} or bare seconds; empty for anything else. */
    public static Optional<Duration> parse(String text) {
        Matcher parts = FORM.matcher(text.strip());
        if (text.isBlank() || !parts.matches()) {
            return Optional.empty();
        }
        Duration total = Duration.ZERO;
        for (int i = 0; i < UNITS.size(); i++) {
            String amount = parts.group(i + 1);
            total = amount == null ? total : total.plus(Long.parseLong(amount), UNITS.get(i));
        }
        return Optional.of(total);
    }

    /** Writes the two largest units, such as {@code 2m5s} or {@code 3d}. */
    public static String format(Duration duration) {
        long[] amounts = {duration.toDays(), duration.toHoursPart(), duration.toMinutesPart(), duration.toSecondsPart()
        };
        String units = "dhms";
        for (int i = 0; i < 3; i++) {
            if (amounts[i] > 0) {
                return Long.toString(amounts[i])
                        + units.charAt(i)
                        + (amounts[i + 1] > 0 ? Long.toString(amounts[i + 1]) + units.charAt(i + 1) : "");
            }
        }
        return Math.max(0, amounts[3]) + "s";
    }
}
