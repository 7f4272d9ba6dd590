package dev.agentbridge.cli;

import static java.util.stream.Collectors.joining;

import dev.agentbridge.model.SafeText;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Columns of text, aligned. A long table can be taken in parts, and its columns then only ever widen. */
final class Table {
    private final List<List<String>> rows = new ArrayList<>();
    private final int[] widths;
    private boolean hasEntries;

    Table(String... headings) {
        widths = new int[headings.length];
        append(List.of(headings));
    }

    void add(Object... cells) {
        append(Stream.of(cells).map(cell -> SafeText.line(cell.toString())).toList());
        hasEntries = true;
    }

    /** The rows that have not been taken yet, or this text if the table never had any. */
    String orElse(String whenEmpty) {
        String text = hasEntries ? rows.stream().map(this::aligned).collect(joining("\n")) : whenEmpty;
        rows.clear();
        return text;
    }

    private void append(List<String> row) {
        rows.add(row);
        Arrays.setAll(widths, column -> Math.max(widths[column], row.get(column).length()));
    }

    private String aligned(List<String> row) {
        return IntStream.range(0, row.size())
                .mapToObj(column -> row.get(column)
                        + " ".repeat(widths[column] - row.get(column).length()))
                .collect(joining("  "))
                .stripTrailing();
    }
}
