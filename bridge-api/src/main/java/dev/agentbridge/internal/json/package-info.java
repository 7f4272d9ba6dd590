/** JSON trees, read and written with Jackson's streaming API. */
@NullMarked
package dev.agentbridge.internal.json;

import org.jspecify.annotations.NullMarked;
