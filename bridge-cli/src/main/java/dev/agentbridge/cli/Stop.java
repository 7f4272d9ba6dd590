package dev.agentbridge.cli;

/** Ends a command for a reason that does not come from the library, such as bad arguments or a question that was answered with no. */
final class Stop extends RuntimeException {
    final ExitCode exitCode;
    final String code;

    private Stop(ExitCode exitCode, String code, String message) {
        super(message);
        this.exitCode = exitCode;
        this.code = code;
    }

    static Stop usage(String message) {
        return new Stop(ExitCode.USAGE, "invalid_request", message);
    }

    static Stop declined() {
        return new Stop(ExitCode.CANCELED, "canceled", "nothing was changed");
    }
}
