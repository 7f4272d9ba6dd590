package dev.agentbridge.isolation.git;

/** What a tree holds at one path: a mode and an object. */
public record Blob(String mode, String id) {
    public static final Blob ABSENT = new Blob("000000", "");
    public static final String SUBMODULE = "160000";

    public static Blob of(String mode, String id) {
        return mode.equals(ABSENT.mode) ? ABSENT : new Blob(mode, id);
    }

    public boolean exists() {
        return !equals(ABSENT);
    }

    public boolean isFile() {
        return mode.startsWith("100");
    }

    public boolean isLink() {
        return mode.equals("120000");
    }

    public boolean isSubmodule() {
        return mode.equals(SUBMODULE);
    }
}
