package dev.agentbridge.cli;

/** The few colours that the output uses. */
enum Style {
    BOLD(1),
    DIM(2),
    RED(31),
    GREEN(32),
    YELLOW(33),
    CYAN(36);

    private final int code;

    Style(int code) {
        this.code = code;
    }

    String on(Terminal terminal, String text) {
        return terminal.hasStatusLine() ? "\u001b[" + code + "m" + text + "\u001b[0m" : text;
    }
}
