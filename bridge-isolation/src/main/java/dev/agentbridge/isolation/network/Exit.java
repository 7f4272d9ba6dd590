package dev.agentbridge.isolation.network;

import java.io.IOException;

/** What lies behind one loopback port of a box. Thread-safe. */
interface Exit {
    /** Serves a connection to its end. */
    void serve(Call call) throws IOException;
}
