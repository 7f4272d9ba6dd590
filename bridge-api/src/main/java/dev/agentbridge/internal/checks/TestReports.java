package dev.agentbridge.internal.checks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNullElse;

import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.internal.os.Disk;
import dev.agentbridge.internal.os.Trees;
import dev.agentbridge.model.Evidence;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** Reads the JUnit XML that one run of a command writes. The task's code wrote it, so it is bounded, and no entity or link is followed. Not thread-safe. */
final class TestReports {
    private static final int MOST_FILES = 20_000;
    private static final int MOST_ENTRIES = 1_000_000;
    private static final long MOST_BYTES = 512L << 20;
    private static final long LARGEST_FILE = 32 << 20;
    private static final int MOST_NAMES = 20;
    private static final int LONGEST_NAME = 200;

    private final Path root;
    private final Map<Path, FileTime> before;
    private final List<String> failing = new ArrayList<>();
    private int ran;
    private int failed;
    private int skipped;

    /** Notes the files that are there before the run, since a report among the changes shows nothing. */
    TestReports(Path root) {
        this.root = root;
        this.before = xmlFiles().orElse(Map.of());
    }

    /** Empty if the run wrote no report, or one that cannot be read whole, since a part of a count would mislead. */
    Optional<Evidence.Tests> written(Masker masker) {
        List<Path> files = xmlFiles().orElse(Map.of()).entrySet().stream()
                .filter(file -> !file.getValue().equals(before.get(file.getKey())))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
        if (files.size() > MOST_FILES
                || files.stream().mapToLong(file -> file.toFile().length()).sum() > MOST_BYTES) {
            return Optional.empty();
        }
        boolean found = false;
        try {
            for (Path file : files) {
                found |= read(file);
            }
        } catch (IOException | XMLStreamException damaged) {
            return Optional.empty();
        }
        List<String> names =
                failing.stream().map(name -> masker.mask(name, LONGEST_NAME)).toList();
        return found ? Optional.of(new Evidence.Tests(ran, failed, skipped, names)) : Optional.empty();
    }

    /** Returns whether the file is a report. */
    private boolean read(Path file) throws IOException, XMLStreamException {
        try (InputStream in = Files.newInputStream(file, NOFOLLOW_LINKS)) {
            if (!new String(in.readNBytes(4096), ISO_8859_1).matches("(?s)[^<]*(?:<[?!][^<]*)*<testsuites?[\\s>/].*")) {
                return false;
            }
        }
        if (Files.size(file) > LARGEST_FILE) {
            throw new IOException("the report is too large");
        }
        String text = Disk.read(file).orElseThrow(() -> new NoSuchFileException(file.toString()));
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        count(factory.createXMLStreamReader(new StringReader(text.substring(text.indexOf('<')))));
        return true;
    }

    private void count(XMLStreamReader xml) throws XMLStreamException {
        String name = "";
        String ending = "";
        while (xml.hasNext()) {
            xml.next();
            String element = xml.hasName() ? xml.getLocalName() : "";
            if (xml.isStartElement() && element.equals("testcase")) {
                String owner = requireNonNullElse(xml.getAttributeValue(null, "classname"), "");
                name = (owner.isEmpty() ? "" : owner.substring(owner.lastIndexOf('.') + 1) + ".")
                        + xml.getAttributeValue(null, "name");
                ending = "";
            } else if (xml.isStartElement() && element.matches("failure|error|skipped")) {
                ending = element;
            } else if (xml.isEndElement() && element.equals("testcase")) {
                note(name, ending);
            }
        }
    }

    private void note(String name, String ending) {
        if (ending.equals("skipped")) {
            skipped++;
            return;
        }
        ran++;
        if (!ending.isEmpty() && failed++ < MOST_NAMES) {
            failing.add(name);
        }
    }

    /** Each XML file with its time. Empty if the tree is too large to look through. */
    private Optional<Map<Path, FileTime>> xmlFiles() {
        Map<Path, FileTime> times = new HashMap<>();
        List<Path> all =
                Trees.files(root, folder -> !folder.endsWith(".git") && !folder.endsWith("node_modules"), MOST_ENTRIES);
        for (Path file : all) {
            if (file.toString().endsWith(".xml") && Files.isRegularFile(file, NOFOLLOW_LINKS)) {
                times.put(file, FileTime.fromMillis(file.toFile().lastModified()));
            }
        }
        return all.size() < MOST_ENTRIES ? Optional.of(times) : Optional.empty();
    }
}
