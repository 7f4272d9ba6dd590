/** One task from its launch to its stored end. */
package dev.agentbridge.internal.run;
