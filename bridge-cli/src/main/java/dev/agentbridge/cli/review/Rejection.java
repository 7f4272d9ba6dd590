package dev.agentbridge.cli.review;

/** A request that is answered with an HTTP error. The message is for the owner. */
final class Rejection extends RuntimeException {

    /** The status of a refusal that stays on its task's card, so that the page need not keep the confirmation open. */
    static final int ON_THE_CARD = 422;

    final int status;

    Rejection(int status, String message) {
        super(message);
        this.status = status;
    }
}
