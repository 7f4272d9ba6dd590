package dev.agentbridge.cli.review;

/** A request that is answered with an HTTP error. The message is for the owner. */
final class Rejection extends RuntimeException {

    final int status;

    Rejection(int status, String message) {
        super(message);
        this.status = status;
    }
}
