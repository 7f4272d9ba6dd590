package dev.agentbridge.internal.answer;

import com.networknt.schema.SchemaException;
import com.networknt.schema.regex.RegularExpression;
import com.networknt.schema.regex.RegularExpressionFactory;
import dev.agentbridge.model.Durations;
import java.time.Duration;
import java.util.regex.Pattern;

/** A schema's patterns, which give up at a deadline, since an answer can make a careless pattern run for years. Immutable. */
final class TimedPatterns implements RegularExpressionFactory {
    private static final Duration LIMIT = Duration.ofSeconds(5);

    private final long deadline = System.nanoTime() + LIMIT.toNanos();

    @Override
    public RegularExpression getRegularExpression(String expression) {
        Pattern pattern = Pattern.compile(expression);
        return text -> pattern.matcher(new TimedText(text)).find();
    }

    /** Java's matcher cannot be interrupted, but it reads its text through this. */
    private final class TimedText implements CharSequence {
        private final String text;

        TimedText(String text) {
            this.text = text;
        }

        @Override
        public char charAt(int index) {
            if (System.nanoTime() - deadline > 0) {
                throw new SchemaException("its patterns took more than " + Durations.format(LIMIT));
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.subSequence(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
