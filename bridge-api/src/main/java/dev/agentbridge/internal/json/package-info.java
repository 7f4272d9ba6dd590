/** JSON trees, read and written with Jackson's streaming API. */
package dev.agentbridge.internal.json;
