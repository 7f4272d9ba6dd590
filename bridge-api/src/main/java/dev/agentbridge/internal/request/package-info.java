/** The options of a request, each declared once, and all that follows from those declarations. */
@NullMarked
package dev.agentbridge.internal.request;

import org.jspecify.annotations.NullMarked;
