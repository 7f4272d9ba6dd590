package dev.agentbridge.isolation.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** The parts of the owner's Maven settings that say where artifacts come from. Servers, proxies and properties hold passwords, and are left out. Immutable. */
final class MavenSettings {
    private static final List<String> KEPT =
            List.of("localRepository", "offline", "pluginGroups", "mirrors", "profiles", "activeProfiles");
    private static final String CACHE_ID = "agent-bridge-cache";

    /** The XML inside each kept element. */
    private final Map<String, String> parts;

    private MavenSettings(Map<String, String> parts) {
        this.parts = parts;
    }

    static MavenSettings read(Path file, Consumer<String> warnings) throws IOException {
        if (!Files.isRegularFile(file)) {
            return new MavenSettings(Map.of());
        }
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        factory.setProperty(XMLInputFactory.IS_COALESCING, true);
        // Maven accepts blank lines before the declaration, which this parser does not.
        String text = new String(Files.readAllBytes(file), UTF_8).replaceFirst("^[\\s\\x{FEFF}]+", "");
        try {
            XMLStreamReader xml = factory.createXMLStreamReader(new StringReader(text));
            Map<String, String> parts = new HashMap<>();
            xml.nextTag();
            while (xml.nextTag() == XMLStreamReader.START_ELEMENT) {
                parts.put(xml.getLocalName(), content(xml));
            }
            return new MavenSettings(parts);
        } catch (XMLStreamException e) {
            warnings.accept(file + " does not apply in the sandbox, since it is not valid XML: "
                    + String.valueOf(e.getMessage()).replace('\n', ' '));
            return new MavenSettings(Map.of());
        }
    }

    Optional<Path> localRepository(Path home, Map<String, String> environment) {
        return Optional.ofNullable(parts.get("localRepository"))
                .map(written -> written.replace("&amp;", "&").replace("${user.home}", home.toString()))
                .map(written -> Pattern.compile("\\$\\{env\\.(\\w+)}")
                        .matcher(written)
                        .replaceAll(name ->
                                Matcher.quoteReplacement(environment.getOrDefault(name.group(1), name.group()))))
                .map(Path::of)
                .filter(Path::isAbsolute);
    }

    String restated() {
        return KEPT.stream()
                .filter(parts::containsKey)
                .map(name -> element(name, parts.getOrDefault(name, "")) + "\n")
                .collect(joining("", "<settings>\n", "</settings>\n"));
    }

    /** The same, with a directory as the first place to download from. A mirror of its own keeps the owner's from replacing it. */
    String restatedWithCache(Path cache) {
        String address = element("id", CACHE_ID) + element("url", "file://" + cache);
        String repository = address
                + element("releases", element("checksumPolicy", "ignore"))
                + element("snapshots", element("checksumPolicy", "ignore"));
        Map<String, String> all = new HashMap<>(parts);
        all.merge("mirrors", element("mirror", address + element("mirrorOf", CACHE_ID)), String::concat);
        // Maven tries the repositories of the last profile first.
        all.merge(
                "profiles",
                element(
                        "profile",
                        element("id", CACHE_ID)
                                + element("repositories", element("repository", repository))
                                + element("pluginRepositories", element("pluginRepository", repository))),
                String::concat);
        all.merge("activeProfiles", element("activeProfile", CACHE_ID), String::concat);
        return new MavenSettings(all).restated();
    }

    private static String content(XMLStreamReader xml) throws XMLStreamException {
        StringBuilder content = new StringBuilder();
        while (xml.next() != XMLStreamReader.END_ELEMENT) {
            if (xml.isStartElement()) {
                String name = xml.getLocalName();
                String inner = content(xml);
                content.append(name.equals("properties") ? "" : element(name, inner));
            } else if (xml.isCharacters()) {
                content.append(RegistrySettings.withoutPasswords(xml.getText().strip())
                        .replace("&", "&amp;")
                        .replace("<", "&lt;"));
            }
        }
        return content.toString();
    }

    private static String element(String name, String content) {
        return "<" + name + ">" + content + "</" + name + ">";
    }
}
