package dev.agentbridge.isolation.network;

import java.io.IOException;

/** Why a request from the box goes no further. The message is the reason phrase, which tools such as Maven print. */
final class Rejection extends IOException {
    private static final long serialVersionUID = 1;

    private final int status;

    Rejection(int status, String reason) {
        super(reason.replaceAll("[^ -~]+", " "));
        this.status = status;
    }

    String asResponse() {
        String reason = String.valueOf(getMessage());
        return "HTTP/1.1 " + status + " " + reason + "\r\nContent-Type: text/plain\r\nContent-Length: "
                + (reason.length() + 1) + "\r\nConnection: close\r\n\r\n" + reason + "\n";
    }
}
