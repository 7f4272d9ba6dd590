/** Writing changes into a checkout or a commit, all or nothing. */
@NullMarked
package dev.agentbridge.isolation.apply;

import org.jspecify.annotations.NullMarked;
