package dev.agentbridge.isolation;

/** What a tree holds at one path: a mode and an object. */
record Blob(String mode, String id) {
    static final Blob ABSENT = new Blob("000000", "");
    static final String SUBMODULE = "160000";

    static Blob of(String mode, String id) {
        return mode.equals(ABSENT.mode) ? ABSENT : new Blob(mode, id);
    }

    boolean exists() {
        return !equals(ABSENT);
    }

    boolean isFile() {
        return mode.startsWith("100");
    }

    boolean isLink() {
        return mode.equals("120000");
    }

    boolean isSubmodule() {
        return mode.equals(SUBMODULE);
    }
}
