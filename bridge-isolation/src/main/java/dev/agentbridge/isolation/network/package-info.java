/** A box's way out to the network: the proxy that asks about hosts, and the relay that adds secrets. */
package dev.agentbridge.isolation.network;
