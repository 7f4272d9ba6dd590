package dev.agentbridge.isolation.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.security.auth.x500.X500Principal;

/**
 * A self-signed certificate for some hosts, which only one box is told to trust. Its key never leaves this JVM. The JDK has no API for
 * making one, so it is written here in DER, after RFC 5280. Immutable.
 */
final class StandInCertificate {
    private static final int SEQUENCE = 0x30;
    private static final byte[] VERSION_3 = HexFormat.of().parseHex("a003020102");
    private static final byte[] SERIAL_1 = HexFormat.of().parseHex("020101");
    private static final byte[] ECDSA_WITH_SHA256 = HexFormat.of().parseHex("300a06082a8648ce3d040302");
    private static final byte[] ALTERNATIVE_NAMES = HexFormat.of().parseHex("0603551d11");
    private static final DateTimeFormatter UTC_TIME =
            DateTimeFormatter.ofPattern("yyMMddHHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

    private final byte[] encoded;
    private final SSLContext identity;

    StandInCertificate(List<String> hosts) throws IOException {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256);
            KeyPair keys = generator.generateKeyPair();
            byte[] body = body(hosts, keys);
            Signature signer = Signature.getInstance("SHA256withECDSA");
            signer.initSign(keys.getPrivate());
            signer.update(body);
            encoded = tagged(SEQUENCE, body, ECDSA_WITH_SHA256, tagged(0x03, new byte[1], signer.sign()));
            identity = identity(
                    keys,
                    CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(encoded)));
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot make a certificate: " + e.getMessage(), e);
        }
    }

    SSLContext identity() {
        return identity;
    }

    String pem() {
        return "-----BEGIN CERTIFICATE-----\n"
                + Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(encoded)
                + "\n-----END CERTIFICATE-----\n";
    }

    private static byte[] body(List<String> hosts, KeyPair keys) throws IOException {
        byte[] name = new X500Principal("CN=Agent Bridge sandbox").getEncoded();
        ByteArrayOutputStream names = new ByteArrayOutputStream();
        for (String host : hosts) {
            names.write(
                    host.matches("[\\d.]+|\\[.*")
                            ? tagged(0x87, InetAddress.getByName(host).getAddress())
                            : tagged(0x82, host.getBytes(UTF_8)));
        }
        byte[] extension = tagged(SEQUENCE, ALTERNATIVE_NAMES, tagged(0x04, tagged(SEQUENCE, names.toByteArray())));
        return tagged(
                SEQUENCE,
                VERSION_3,
                SERIAL_1,
                ECDSA_WITH_SHA256,
                name,
                tagged(SEQUENCE, inDays(-1), inDays(90)),
                name,
                keys.getPublic().getEncoded(),
                tagged(0xa3, tagged(SEQUENCE, extension)));
    }

    private static SSLContext identity(KeyPair keys, Certificate certificate)
            throws IOException, GeneralSecurityException {
        // The newer kind of store would spend a tenth of a second on encrypting the key.
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setKeyEntry("key", keys.getPrivate(), new char[0], new Certificate[] {certificate});
        KeyManagerFactory managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        managers.init(store, new char[0]);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(managers.getKeyManagers(), new TrustManager[0], null);
        return context;
    }

    private static byte[] inDays(int days) {
        return tagged(
                0x17, UTC_TIME.format(Instant.now().plus(Duration.ofDays(days))).getBytes(UTF_8));
    }

    private static byte[] tagged(int tag, byte[]... parts) {
        int length = Stream.of(parts).mapToInt(part -> part.length).sum();
        ByteArrayOutputStream value = new ByteArrayOutputStream();
        value.write(tag);
        if (length > 0xFF) {
            value.write(0x82);
            value.write(length >> 8);
        } else if (length > 0x7F) {
            value.write(0x81);
        }
        value.write(length);
        Stream.of(parts).forEach(value::writeBytes);
        return value.toByteArray();
    }
}
