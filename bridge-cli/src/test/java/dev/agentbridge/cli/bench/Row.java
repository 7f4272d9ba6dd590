package dev.agentbridge.cli.bench;

import java.nio.file.Path;
import java.util.List;

/** One kind of work, measured against its baseline. A wrong result ends the run, since its time would mean nothing. */
interface Row {
    List<Figure> measure(Path scratch) throws Exception;
}
