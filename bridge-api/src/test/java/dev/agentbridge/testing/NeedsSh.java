package dev.agentbridge.testing;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import net.jqwik.api.lifecycle.LifecycleContext;
import net.jqwik.api.lifecycle.PropagationMode;
import net.jqwik.api.lifecycle.SkipExecutionHook;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Marks a test that needs {@code /bin/sh}, its way of quoting, or POSIX files. On Windows it is reported as skipped. */
@Retention(RetentionPolicy.RUNTIME)
@DisabledOnOs(value = OS.WINDOWS, disabledReason = NeedsSh.REASON)
@AddLifecycleHook(value = NeedsSh.ForProperties.class, propagateTo = PropagationMode.ALL_DESCENDANTS)
public @interface NeedsSh {
    String REASON = "it needs /bin/sh or POSIX files";

    /** jqwik does not read JUnit's conditions. */
    final class ForProperties implements SkipExecutionHook {
        @Override
        public SkipResult shouldBeSkipped(LifecycleContext context) {
            return OS.WINDOWS.isCurrentOs() ? SkipResult.skip(REASON) : SkipResult.doNotSkip();
        }
    }
}
