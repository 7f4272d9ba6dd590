package dev.agentbridge.isolation.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentbridge.internal.os.Disk;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** The authorities that the relay trusts: the JVM's, the system's, and those that the owner has named to any tool. Thread-safe. */
public final class Certificates {
    private static final List<String> OF_THE_SYSTEM =
            List.of("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem");

    private record Store(Path file, String password) {}

    private final List<Path> files =
            new ArrayList<>(OF_THE_SYSTEM.stream().map(Path::of).toList());
    private final List<String> texts = new ArrayList<>();
    private final List<Store> stores = new ArrayList<>();
    private @Nullable SSLContext trust;

    /** Adds a file of PEM certificates, or a folder of them. */
    public synchronized void add(Path path) {
        files.addAll(
                Files.isDirectory(path)
                        ? Disk.names(path).stream().map(path::resolve).toList()
                        : List.of(path));
    }

    public synchronized void addPem(String text) {
        texts.add(text);
    }

    public synchronized void addJavaStore(Path file, String password) {
        stores.add(new Store(file, password));
    }

    /** It is made on first use, since reading the certificates takes longer than starting a box. */
    public synchronized SSLContext trust() throws IOException {
        if (trust == null) {
            try {
                KeyStore all = KeyStore.getInstance(KeyStore.getDefaultType());
                all.load(null, null);
                for (Certificate certificate : authorities()) {
                    all.setCertificateEntry(Integer.toString(all.size()), certificate);
                }
                SSLContext made = SSLContext.getInstance("TLS");
                made.init(null, managers(all), null);
                trust = made;
            } catch (GeneralSecurityException e) {
                throw new SSLException(e.getMessage(), e);
            }
        }
        return trust;
    }

    private Set<Certificate> authorities() throws GeneralSecurityException {
        Set<Certificate> all = new HashSet<>(acceptedBy(null));
        for (Store store : stores) {
            try {
                all.addAll(acceptedBy(KeyStore.getInstance(
                        store.file().toFile(),
                        store.password().isEmpty() ? null : store.password().toCharArray())));
            } catch (IOException | GeneralSecurityException | IllegalArgumentException unreadable) {
                // That must not cost the servers which do not need it, and one that does is reported.
            }
        }
        for (String text : Stream.concat(
                        texts.stream(),
                        files.stream()
                                .filter(Files::isRegularFile)
                                .filter(Files::isReadable)
                                .flatMap(file -> Disk.read(file).stream()))
                .toList()) {
            try {
                all.addAll(CertificateFactory.getInstance("X.509")
                        .generateCertificates(new ByteArrayInputStream(text.getBytes(UTF_8))));
            } catch (CertificateException noCertificates) {
                // The tools pass over such a file too, and a server that needed it is reported.
            }
        }
        return all;
    }

    /** Null stands for the JVM's own store. */
    private static List<Certificate> acceptedBy(@Nullable KeyStore store) throws GeneralSecurityException {
        return List.of(((X509TrustManager) managers(store)[0]).getAcceptedIssuers());
    }

    private static TrustManager[] managers(@Nullable KeyStore store) throws GeneralSecurityException {
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store);
        return factory.getTrustManagers();
    }
}
