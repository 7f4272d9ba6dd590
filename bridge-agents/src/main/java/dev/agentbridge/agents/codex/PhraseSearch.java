package dev.agentbridge.agents.codex;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;

/**
 * Tests whether undecoded bytes contain any of several ASCII phrases, in one pass. It samples four bytes at regular
 * steps, and compares in full only where the sample's hash matches a piece of some phrase. Calling
 * {@code String.contains} for each phrase instead makes parsing codex's output take over half as long again. Immutable.
 */
final class PhraseSearch {
    private static final int HASH_BITS = 16;

    private final byte[][] phrases;
    /**
     * The distance between samples. It is small enough that even the shortest phrase contains one whole sample,
     * wherever it starts.
     */
    private final int stride;

    private final BitSet openings = new BitSet(1 << HASH_BITS);

    /** Each phrase has at least four characters. */
    PhraseSearch(List<String> phrases) {
        this.phrases = phrases.stream().map(phrase -> phrase.getBytes(UTF_8)).toArray(byte[][]::new);
        this.stride = phrases.stream().mapToInt(String::length).min().orElseThrow() - Integer.BYTES + 1;
        for (byte[] phrase : this.phrases) {
            for (int at = 0; at < stride; at++) {
                openings.set(hash(ByteBuffer.wrap(phrase).getInt(at)));
            }
        }
    }

    boolean anyIn(ByteBuffer text) {
        for (int at = text.position(); at + Integer.BYTES <= text.limit(); at += stride) {
            if (openings.get(hash(text.getInt(at)))
                    && anyStartsBetween(text, Math.max(text.position(), at - stride + 1), at)) {
                return true;
            }
        }
        return false;
    }

    private boolean anyStartsBetween(ByteBuffer text, int first, int last) {
        for (int start = first; start <= last; start++) {
            for (byte[] phrase : phrases) {
                if (text.get(start) == phrase[0]
                        && start + phrase.length <= text.limit()
                        && text.slice(start, phrase.length).equals(ByteBuffer.wrap(phrase))) {
                    return true;
                }
            }
        }
        return false;
    }

    private static int hash(int fourBytes) {
        return (fourBytes * 0x9E3779B1) >>> (Integer.SIZE - HASH_BITS);
    }
}
