package dev.agentbridge.isolation.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Reads the passwords that {@code mvn --encrypt-password} has written. Immutable. */
record MavenPasswords(String encryptedMaster) {
    private static final Pattern ENCRYPTED = Pattern.compile("(?<!\\\\)\\{([A-Za-z0-9+/=]{24,})}");
    private static final String KEY_OF_MASTER = "settings.security";
    private static final int SALT = 8;

    /** As in Maven, one that cannot be decrypted is used as it stands. */
    String plain(String written) {
        return decrypt(written, decrypt(encryptedMaster, KEY_OF_MASTER));
    }

    /** The bytes are the salt, the length of the padding, the text in AES, and the padding. */
    private static String decrypt(String written, String password) {
        Matcher encrypted = ENCRYPTED.matcher(written);
        if (!encrypted.find()) {
            return written;
        }
        try {
            byte[] bytes = Base64.getDecoder().decode(encrypted.group(1));
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            digest.update(password.getBytes(UTF_8));
            digest.update(bytes, 0, SALT);
            byte[] keyAndVector = digest.digest();
            Cipher cipher = Cipher.getInstance("AES/CBC/PKCS5Padding");
            cipher.init(
                    Cipher.DECRYPT_MODE,
                    new SecretKeySpec(keyAndVector, 0, 16, "AES"),
                    new IvParameterSpec(keyAndVector, 16, 16));
            return new String(cipher.doFinal(bytes, SALT + 1, bytes.length - SALT - 1 - bytes[SALT]), UTF_8);
        } catch (GeneralSecurityException | IllegalArgumentException notEncryptedSo) {
            return written;
        }
    }
}
