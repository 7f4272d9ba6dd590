package dev.agentbridge.internal.mask;

import java.util.HexFormat;

/** A text with one level of JSON escapes undone, which remembers where each character came from. */
final class Unescaped {
    private static final String ESCAPED = "\"\\/bfnrt";
    private static final String PLAIN = "\"\\/\b\f\n\r\t";

    private final String text;
    private final int[] origins;

    private Unescaped(String text, int[] origins) {
        this.text = text;
        this.origins = origins;
    }

    static Unescaped of(String escaped) {
        char[] plain = new char[escaped.length()];
        int[] origins = new int[escaped.length() + 1];
        int count = 0;
        int at = 0;
        while (at < escaped.length()) {
            origins[count] = at;
            char c = escaped.charAt(at++);
            if (c == '\\' && at < escaped.length()) {
                int simple = ESCAPED.indexOf(escaped.charAt(at));
                if (simple >= 0) {
                    c = PLAIN.charAt(simple);
                    at++;
                } else if (isUnicodeEscape(escaped, at)) {
                    c = (char) HexFormat.fromHexDigits(escaped, at + 1, at + 5);
                    at += 5;
                }
            }
            plain[count++] = c;
        }
        origins[count] = at;
        return new Unescaped(new String(plain, 0, count), origins);
    }

    String text() {
        return text;
    }

    int origin(int position) {
        return origins[position];
    }

    private static boolean isUnicodeEscape(String text, int at) {
        return at + 5 <= text.length()
                && text.charAt(at) == 'u'
                && text.substring(at + 1, at + 5).chars().allMatch(HexFormat::isHexDigit);
    }
}
