/** What a repository is proposed to start with. */
package dev.agentbridge.internal.setup;
