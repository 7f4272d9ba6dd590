package dev.agentbridge.internal.mask;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Replaces secrets in text, in time linear in its length. Immutable. */
public final class Masker {
    /** No secret that is found is longer than this, even when escaped. */
    static final int LONGEST_SECRET = 16 * 1024;

    static final String KEY_START = "-----BEGIN ";
    static final String KEY_END = "-----END ";

    private static final String MASK = "[masked]";
    private static final int SHORTEST_VALUE = 6;
    private static final int ESCAPE_LEVELS = 3;
    private static final Pattern SECRET_NAME = Pattern.compile(
            "(?i).*(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|COOKIE).*|(?:.*_)?(?:\\w*KEYS?|AUTH|AUTHORIZATION|PAT|PASS)(?:_.*)?");
    private static final Pattern HARMLESS_NAME = Pattern.compile("(?i).*_(?:FILE|PATH|DIR|SOCK|TOKENS)");
    private static final Pattern EMBEDDED_SECRET =
            Pattern.compile("(?i)(?:key|token|secret|password)\"\\s{0,8}:\\s{0,8}\"([^\"{]{6,1024})\"");
    private static final Pattern IN_LOGIN =
            Pattern.compile("(?i)(?:key|token|secret|refresh|access)\"?\\s{0,8}[:=]\\s{0,8}\"?([\\w.~+/=-]{16,8192})");

    /** A name such as that of a style sheet's class, which only starts like a key. */
    private static final Pattern DASHED_WORDS = Pattern.compile("sk(?:[-_]++[a-z]{1,16}+)++");

    private static final Pattern KEY_HEADER = Pattern.compile("-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----");
    private static final Pattern KEY_BODY = Pattern.compile(
            "(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{16,}+={0,2}|[A-Za-z0-9+/]{1,15}+(?:={1,2}|(?=\\s{0,8}-----END )))");

    /** A well-known kind of secret. Its prefix is searched for first, which is far quicker than any pattern. */
    private record Format(String prefix, Pattern pattern, boolean isKey) {
        Format(String prefix, String pattern) {
            this(prefix, Pattern.compile(pattern), true);
        }

        /** A place in which a secret often stands, but so does an example or a placeholder. */
        static Format place(String prefix, String pattern) {
            return new Format(prefix, Pattern.compile(pattern), false);
        }
    }

    private static final String BEARER = "(?i:earer) {1,8}([\\w.~+/=-]{8,4096})";
    private static final List<Format> FORMATS = List.of(
            Format.place("earer ", "(?<=[Bb])" + BEARER),
            Format.place("EARER ", "(?<=B)" + BEARER),
            Format.place("Basic ", "(?<=ation: )Basic ([A-Za-z0-9+/=]{8,4096})"),
            Format.place("://", "://[^\\s/:@\"]{1,128}:([\\w.~%!*+=-]{1,512})@"),
            new Format("sk-", "(?<![A-Za-z0-9])(sk-[\\w-]{20,4096})"),
            new Format("sk_", "(?<![A-Za-z0-9])(sk_(?:live|test)_\\w{16,256})"),
            new Format("gh", "(gh[pousr]_[A-Za-z0-9]{20,256})"),
            new Format("github_pat_", "(github_pat_\\w{20,256})"),
            new Format("glpat-", "(glpat-[\\w-]{20,256})"),
            new Format("npm_", "(npm_[A-Za-z0-9]{36,256})"),
            new Format("xox", "(xox[abeprs]-[\\w-]{10,256})"),
            new Format("AKIA", "(AKIA[A-Z0-9]{16})"),
            new Format("ASIA", "(ASIA[A-Z0-9]{16})"),
            new Format("AIza", "(AIza[\\w-]{35})"),
            new Format("ya29.", "(ya29\\.[\\w.-]{20,4096})"),
            new Format("eyJ", "(?<![\\w-])(eyJ[\\w-]{8,4096}+\\.eyJ[\\w-]{8,8192}+\\.[\\w-]{8,2048})"));

    private final List<String> values;

    private Masker(Collection<String> values) {
        this.values = List.copyOf(values);
    }

    /** A masker for the well-known formats and for the values of these variables that have secret names. */
    public static Masker of(List<Map<String, String>> environments) {
        Set<String> secrets = new LinkedHashSet<>();
        for (Map<String, String> environment : environments) {
            environment.forEach((name, value) -> {
                if (SECRET_NAME.matcher(name).matches()
                        && !HARMLESS_NAME.matcher(name).matches()) {
                    // Output is masked a line at a time, so each line of a value is a secret of its own.
                    value.lines()
                            .map(String::strip)
                            .filter(line -> line.length() >= SHORTEST_VALUE && !line.startsWith("-----"))
                            .forEach(secrets::add);
                }
                EMBEDDED_SECRET.matcher(value).results().forEach(found -> secrets.add(found.group(1)));
            });
        }
        // Logs are masked as bytes, one to a character.
        List.copyOf(secrets).forEach(secret -> secrets.add(new String(secret.getBytes(UTF_8), ISO_8859_1)));
        return new Masker(secrets);
    }

    public String mask(String text) {
        return replace(text, secretsIn(text), text.length());
    }

    /** Whether the text neither holds a secret nor has had one replaced, so that what is shown is what is meant. */
    public boolean showsExactly(String text) {
        return !mask(text).contains(MASK);
    }

    /** This masker, with the tokens and keys of a login file as further secrets. */
    public Masker withLogin(String content) {
        Stream<String> more = IN_LOGIN.matcher(content).results().map(found -> found.group(1));
        return new Masker(Stream.concat(values.stream(), more).distinct().toList());
    }

    /** Each known secret and each key of a well-known format in a text, by where it starts. Nothing is guessed from where it stands. */
    public SortedMap<Integer, String> keysIn(String text) {
        BitSet secrets = new BitSet();
        markValues(text, secrets);
        FORMATS.stream().filter(Format::isKey).forEach(format -> mark(format, text, secrets));
        markPrivateKeys(text, secrets);
        SortedMap<Integer, String> found = new TreeMap<>();
        for (int start = secrets.nextSetBit(0); start >= 0; start = secrets.nextSetBit(secrets.nextClearBit(start))) {
            found.put(start, text.substring(start, secrets.nextClearBit(start)));
        }
        found.values().removeIf(key -> DASHED_WORDS.matcher(key).matches() && !values.contains(key));
        return found;
    }

    /** Masks, then cuts to so many UTF-8 bytes. The other order could leave the start of a secret behind. */
    public String mask(String text, int mostBytes) {
        String masked =
                mask(text.length() - LONGEST_SECRET > mostBytes ? text.substring(0, mostBytes + LONGEST_SECRET) : text);
        if (masked.length() <= mostBytes / 3 || masked.getBytes(UTF_8).length <= mostBytes) {
            return masked;
        }
        String mark = " [cut]";
        CharBuffer kept = CharBuffer.wrap(masked);
        UTF_8.newEncoder()
                .onMalformedInput(CodingErrorAction.REPLACE)
                .encode(kept, ByteBuffer.allocate(Math.max(0, mostBytes - mark.length())), true);
        return masked.substring(0, kept.position()) + mark;
    }

    /** The positions that belong to a secret. */
    BitSet secretsIn(String text) {
        return secretsIn(text, ESCAPE_LEVELS);
    }

    /** The text up to a position, with each run of secret positions replaced. */
    static String replace(String text, BitSet secrets, int end) {
        StringBuilder masked = new StringBuilder();
        int at = 0;
        for (int start = secrets.nextSetBit(0); start >= 0 && start < end; start = secrets.nextSetBit(at)) {
            masked.append(text, at, start).append(MASK);
            at = secrets.nextClearBit(start);
        }
        return at == 0
                ? text.substring(0, end)
                : masked.append(text, Math.min(at, end), end).toString();
    }

    private BitSet secretsIn(String text, int escapeLevels) {
        BitSet secrets = new BitSet();
        markValues(text, secrets);
        FORMATS.forEach(format -> mark(format, text, secrets));
        markPrivateKeys(text, secrets);
        if (escapeLevels > 0 && text.indexOf('\\') >= 0) {
            Unescaped plain = Unescaped.of(text);
            if (plain.text().length() < text.length()) {
                secretsIn(plain.text(), escapeLevels - 1).stream()
                        .forEach(i -> secrets.set(plain.origin(i), plain.origin(i + 1)));
            }
        }
        return secrets;
    }

    private void markValues(String text, BitSet secrets) {
        for (String value : values) {
            for (int at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length())) {
                secrets.set(at, at + value.length());
            }
        }
    }

    private static void mark(Format format, String text, BitSet secrets) {
        int at = text.indexOf(format.prefix());
        if (at < 0) {
            return;
        }
        Matcher matcher = format.pattern().matcher(text).useTransparentBounds(true);
        while (at >= 0) {
            boolean found = matcher.region(at, text.length()).lookingAt();
            if (found) {
                secrets.set(matcher.start(1), matcher.end(1));
            }
            at = text.indexOf(format.prefix(), found ? matcher.end() : at + 1);
        }
    }

    /** Marks only what looks like key material, so that a forged header cannot hide a command from its reviewer. */
    private static void markPrivateKeys(String text, BitSet secrets) {
        if (!text.contains(KEY_START)) {
            return;
        }
        Matcher header = KEY_HEADER.matcher(text);
        Matcher body = KEY_BODY.matcher(text).useTransparentBounds(true);
        int from = 0;
        while (header.find(from)) {
            int limit = Math.min(text.length(), header.start() + LONGEST_SECRET);
            int end = header.end();
            while (end < limit && !text.startsWith(KEY_END, end)) {
                end++;
            }
            body.region(header.end(), end).results().forEach(run -> secrets.set(run.start(), run.end()));
            from = end;
        }
    }
}
