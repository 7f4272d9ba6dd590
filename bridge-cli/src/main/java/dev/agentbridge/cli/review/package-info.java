/** A page on loopback, for an owner who would rather look than type. */
@NullMarked
package dev.agentbridge.cli.review;

import org.jspecify.annotations.NullMarked;
