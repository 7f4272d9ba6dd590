/** Reads the configuration, and validates it along with requests and grants. */
package dev.agentbridge.internal.config;
