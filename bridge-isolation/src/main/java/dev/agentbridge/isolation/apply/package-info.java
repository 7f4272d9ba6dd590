/** Writing changes into a checkout or a commit, all or nothing. */
package dev.agentbridge.isolation.apply;
