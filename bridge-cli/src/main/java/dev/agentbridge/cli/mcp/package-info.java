/** An MCP server through which one agent delegates to another, and decides nothing. */
@NullMarked
package dev.agentbridge.cli.mcp;

import org.jspecify.annotations.NullMarked;
