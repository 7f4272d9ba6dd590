/** GitHub and Gitea, through their REST APIs. */
package dev.agentbridge.isolation.forge;
