package dev.agentbridge.cli.bench;

import java.util.Locale;

/** One line of the table. */
record Figure(String work, String bridge, String baseline, String comparison, String target, String verdict) {
    static final String HEADER =
            "| Work | Bridge | Baseline | Compared | Target | Result |\n|---|---|---|---|---|---|\n";

    /** Two times whose ratio has a ceiling. */
    static Figure atMost(double ceiling, String work, double millis, String baseline, double baselineMillis) {
        double ratio = millis / baselineMillis;
        return new Figure(
                work,
                millis(millis),
                baseline + ": " + millis(baselineMillis),
                times(ratio),
                "at most " + times(ceiling),
                verdict(ratio <= ceiling));
    }

    /** Two times whose difference has a ceiling. */
    static Figure atMostMore(double ceiling, String work, double millis, String baseline, double baselineMillis) {
        double added = millis - baselineMillis;
        return new Figure(
                work,
                millis(millis),
                baseline + ": " + millis(baselineMillis),
                millis(added) + " more",
                "at most " + millis(ceiling) + " more",
                verdict(added <= ceiling));
    }

    /** Two times with no target. */
    static Figure beside(String work, double millis, String baseline, double baselineMillis) {
        return new Figure(
                work, millis(millis), baseline + ": " + millis(baselineMillis), times(millis / baselineMillis), "", "");
    }

    static String millis(double millis) {
        return String.format(Locale.ROOT, millis < 20 ? "%.1f ms" : "%,.0f ms", millis);
    }

    static String times(double ratio) {
        return String.format(Locale.ROOT, "%.2f×", ratio);
    }

    static String verdict(boolean met) {
        return met ? "met" : "**missed**";
    }

    String markdown() {
        return "| " + String.join(" | ", work, bridge, baseline, comparison, target, verdict) + " |\n";
    }
}
