/** The owner's decisions about what agents were refused. */
@NullMarked
package dev.agentbridge.internal.approval;

import org.jspecify.annotations.NullMarked;
