/** An MCP server through which one agent delegates to another, and decides nothing. */
package dev.agentbridge.cli.mcp;
