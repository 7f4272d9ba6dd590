/** The bridge's sandbox on Linux: bubblewrap round each process, with the owner's tools and settings restated inside. */
package dev.agentbridge.isolation.sandbox;
