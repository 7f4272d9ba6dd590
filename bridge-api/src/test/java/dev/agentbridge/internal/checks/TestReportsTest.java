package dev.agentbridge.internal.checks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.internal.mask.Masker;
import dev.agentbridge.model.Evidence;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TestReportsTest {
    private static final Masker MASKER = Masker.of(List.of());

    @TempDir
    Path root;

    @Test
    void countsTheCasesOfEveryReportThatTheRunWrote() throws IOException {
        Files.writeString(root.resolve("old.xml"), "<testsuite><testcase name='old'/></testsuite>");
        TestReports reports = new TestReports(root);
        Files.writeString(root.resolve("pom.xml"), "<project><testcase/></project>");
        Files.writeString(
                root.resolve("a.xml"),
                "\uFEFF<?xml version='1.0'?>\r\n<testsuite tests='99'><testcase name='a'/><testcase name='b'><skipped/></testcase></testsuite>");
        Files.writeString(
                Files.createDirectory(root.resolve("out")).resolve("b.xml"),
                "<testsuites><testsuite><testcase classname='x.PagerTest' name='partial'><error/></testcase></testsuite></testsuites>");

        assertThat(reports.written(MASKER)).contains(new Evidence.Tests(2, 1, 1, List.of("PagerTest.partial")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "<testsuite><testcase name='cut'>",
                "<!DOCTYPE t [<!ENTITY e SYSTEM 'other.txt'>]><testsuite><testcase name='a'>&e;</testcase></testsuite>"
            })
    void aDamagedReportMakesTheCountUnknown(String text) throws IOException {
        TestReports reports = new TestReports(root);
        Files.writeString(root.resolve("other.txt"), "<testcase name='b'/>");
        Files.writeString(root.resolve("a.xml"), "<testsuite><testcase name='a'/></testsuite>");
        Files.writeString(root.resolve("b.xml"), text);

        assertThat(reports.written(MASKER)).isEmpty();
    }
}
