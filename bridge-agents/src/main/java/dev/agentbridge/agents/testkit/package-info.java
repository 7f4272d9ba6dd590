/**
 * Tools for testing offline, with any test framework: a scripted agent in place of a real one, a scripted model behind a
 * real one, and a sample run and a contract check for adapters.
 */
@NullMarked
package dev.agentbridge.agents.testkit;

import org.jspecify.annotations.NullMarked;
