/** Keeps secrets out of everything that is stored or shown. */
package dev.agentbridge.internal.mask;
