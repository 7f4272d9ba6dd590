/** The options of a request, each declared once, and all that follows from those declarations. */
package dev.agentbridge.internal.request;
