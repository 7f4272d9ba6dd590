/** Typed answers. The schema library and Jackson's mapper are used only here, so a task without a schema loads neither. */
package dev.agentbridge.internal.answer;
