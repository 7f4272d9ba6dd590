package dev.agentbridge.isolation.sandbox;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.internal.os.Disk;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** An element of a settings file, which has either text or children. Immutable. */
record XmlElement(String name, String text, List<XmlElement> children) {
    static XmlElement element(String name, String text) {
        return new XmlElement(name, text, List.of());
    }

    static XmlElement element(String name, Stream<XmlElement> children) {
        return new XmlElement(name, "", children.toList());
    }

    static XmlElement element(String name, XmlElement... children) {
        return element(name, Stream.of(children));
    }

    /** The root of a file, which is empty if there is no such file. */
    static XmlElement read(Path file) throws XMLStreamException {
        if (!Files.isRegularFile(file)) {
            return element("", "");
        }
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        // Maven accepts blank lines before the declaration, which this parser does not.
        XMLStreamReader xml = factory.createXMLStreamReader(
                new StringReader(Disk.read(file).orElse("").replaceFirst("^[\\s\\x{FEFF}]+", "")));
        xml.nextTag();
        return read(xml);
    }

    /** The elements at a path such as {@code mirrors/mirror}. */
    Stream<XmlElement> all(String path) {
        String[] steps = path.split("/", 2);
        Stream<XmlElement> found = children.stream().filter(child -> child.name.equals(steps[0]));
        return steps.length == 1 ? found : found.flatMap(child -> child.all(steps[1]));
    }

    /** The text of the first element at a path, or none. */
    String text(String path) {
        return all(path).map(XmlElement::text).findFirst().orElse("");
    }

    /** This tree with each element replaced by a function of it, children first. */
    XmlElement map(UnaryOperator<XmlElement> change) {
        return change.apply(new XmlElement(
                name, text, children.stream().map(child -> child.map(change)).toList()));
    }

    XmlElement without(String child) {
        return new XmlElement(
                name,
                text,
                children.stream().filter(kept -> !kept.name.equals(child)).toList());
    }

    XmlElement with(XmlElement child) {
        return element(name, Stream.concat(without(child.name).children.stream(), Stream.of(child)));
    }

    String xml() {
        return "<" + name + ">" + text.replace("&", "&amp;").replace("<", "&lt;")
                + children.stream().map(XmlElement::xml).collect(joining()) + "</" + name + ">";
    }

    private static XmlElement read(XMLStreamReader xml) throws XMLStreamException {
        String name = xml.getLocalName();
        StringBuilder text = new StringBuilder();
        List<XmlElement> children = new ArrayList<>();
        while (xml.next() != XMLStreamReader.END_ELEMENT) {
            if (xml.isStartElement()) {
                children.add(read(xml));
            } else if (xml.isCharacters()) {
                text.append(xml.getText());
            }
        }
        return new XmlElement(name, text.toString().strip(), children);
    }
}
