/** From a profile to a program: finding it, probing it, and what it is told and given. */
package dev.agentbridge.internal.agent;
