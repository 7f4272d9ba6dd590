/** A page on loopback, for an owner who would rather look than type. */
package dev.agentbridge.cli.review;
