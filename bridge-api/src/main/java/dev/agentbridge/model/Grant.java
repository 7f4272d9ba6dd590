package dev.agentbridge.model;

import java.nio.file.Path;

/**
 * Something opened to an agent for one run, written {@code kind} or {@code kind:value}. Adapters define the kinds, so
 * the set is open. Immutable.
 *
 * @param kind such as {@code command}, {@code dir} or {@code network}
 * @param value the command, path or name; empty for a kind that takes none
 */
public record Grant(String kind, String value) {

    /** The kind that allows one exact command. */
    public static final String COMMAND = "command";

    /** The kind that allows changing one file. */
    public static final String EDIT = "edit";

    /** The kind that allows writing in one directory. */
    public static final String DIR = "dir";

    /** The kind that allows reading one file, or everything in one directory. */
    public static final String READ = "read";

    /** The kind that allows reaching one host. */
    public static final String HOST = "host";

    /** The kind that allows calling one tool, which is built into the agent or comes from an MCP server. */
    public static final String TOOL = "tool";

    /** The kind that sets a permission mode. */
    public static final String LEVEL = "level";

    /** Allows the one call that a running agent is being held on. */
    public static final Grant ONCE = new Grant("once", "");

    /** Reads a grant as {@link #toString()} writes it. Whether it is valid is decided when it is approved. */
    public static Grant parse(String text) {
        int colon = text.indexOf(':');
        return colon < 0 ? new Grant(text, "") : new Grant(text.substring(0, colon), text.substring(colon + 1));
    }

    /** Allows exactly this command. */
    public static Grant command(String command) {
        return new Grant(COMMAND, command);
    }

    /** Allows writing in this directory. */
    public static Grant directory(Path directory) {
        return new Grant(DIR, directory.toAbsolutePath().toString());
    }

    /** Allows changing one file, which is named as the refusal names it: absolutely, or relative to the agent's directory. */
    public static Grant edit(String file) {
        return new Grant(EDIT, file);
    }

    /** Allows reading this file, or everything in this directory. */
    public static Grant read(Path path) {
        return new Grant(READ, path.toAbsolutePath().toString());
    }

    /** Allows reaching the host of this name. */
    public static Grant host(String name) {
        return new Grant(HOST, name);
    }

    /** Allows calling the tool of this name. */
    public static Grant tool(String name) {
        return new Grant(TOOL, name);
    }

    /** Sets one of the agent's own permission modes. */
    public static Grant level(String name) {
        return new Grant(LEVEL, name);
    }

    /** Allows every use of one of the agent's own permissions, such as {@code webfetch}. */
    public static Grant permission(String name) {
        return new Grant("permission", name);
    }

    /** Opens the whole network, on an agent whose sandbox cannot open single hosts. */
    public static Grant network() {
        return new Grant("network", "");
    }

    /** Makes the agent allow whatever it would have asked about. */
    public static Grant auto() {
        return new Grant("auto", "");
    }

    @Override
    public String toString() {
        return value.isEmpty() && !kind.equals(DIR) ? kind : kind + ":" + value;
    }
}
