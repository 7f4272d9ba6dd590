/** Publishing tasks as pull requests, and doing what people ask for there. */
package dev.agentbridge.internal.forge;
