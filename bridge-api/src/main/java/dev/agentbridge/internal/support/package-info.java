/** Small tools for threads and for calling an embedder's code. */
package dev.agentbridge.internal.support;
