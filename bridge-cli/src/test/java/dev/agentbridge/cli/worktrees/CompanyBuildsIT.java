package dev.agentbridge.cli.worktrees;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.agentbridge.cli.CompanyNetwork;
import dev.agentbridge.cli.CompanyNetwork.Reply;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Real build tools in the box, with each way of setting a registry, a password, a proxy and a certificate. The hosts are mocks behind a company's proxy. */
class CompanyBuildsIT extends SandboxFixture {
    private static final String REPO = "https://repo.example.org";
    private static final String PASSWORD = "registry-" + "hunter2";
    private static final String BASIC =
            "Basic " + Base64.getEncoder().encodeToString(("builder:" + PASSWORD).getBytes(UTF_8));
    private static final String COORDINATES =
            "<groupId>org.example</groupId><artifactId>parent</artifactId><version>1</version>";
    private static final String PARENT =
            "<project><modelVersion>4.0.0</modelVersion>" + COORDINATES + "<packaging>pom</packaging></project>";
    private static final String CHILD = "<project><modelVersion>4.0.0</modelVersion><parent>" + COORDINATES
            + "</parent><artifactId>app</artifactId>%s</project>";
    private static final String MIRROR =
            "<mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>" + REPO + "/maven</url></mirror></mirrors>";
    private static final String OWN_REPOSITORY =
            "<repositories><repository><id>own</id><url>" + REPO + "/maven</url></repository></repositories>";
    private static final String SERVER =
            "<servers><server><id>own</id><username>builder</username><password>%s</password></server></servers>";
    private static final String MAVEN_PROXY =
            "<proxies><proxy><host>127.0.0.1</host><port>@PORT</port><username>@USER</username><password>@PROXY_PASSWORD</password></proxy></proxies>";
    private static final String TRUST_STORE =
            "-Djavax.net.ssl.trustStore=@STORE -Djavax.net.ssl.trustStorePassword=" + CompanyNetwork.STORE_PASSWORD;
    private static final String FIND_PASSWORDS =
            "env > /tmp/env; ! grep -rlas '[h]unter2' ~ /tmp/env /run/agent-bridge/*.pem /proc/[0-9]*/environ \"$(dirname $(command -v mvn))/../conf\" | grep . >&2";

    private CompanyNetwork company;

    /**
     * Its texts may hold {@code @PROXY}, {@code @PORT}, {@code @USER}, {@code @PROXY_PASSWORD}, {@code @CERTIFICATE}, {@code @PEM} and {@code @STORE}.
     *
     * @param signIn the Authorization header that the registry wants, or none
     * @param setUp variables as {@code NAME=value}, and files as {@code path: text}, which are in the home if the path starts with {@code ~/}
     */
    private record Way(String name, String command, String signIn, List<String> setUp) {
        Way(String name, String command, String signIn, String... setUp) {
            this(name, command, signIn, List.of(setUp));
        }

        @Override
        public String toString() {
            return name;
        }
    }

    static Stream<Way> ways() {
        String install = "npm install --no-audit @own/left >&2; grep -q '" + REPO
                + "/npm/left.tgz' package-lock.json; rm -r node_modules ~/.npm; npm ci --no-audit >&2";
        String download = "/usr/bin/python3 -m pip download --disable-pip-version-check -d /tmp/got left >&2";
        String scope = "~/.npmrc: @own:registry=" + REPO + "/npm/\n";
        return Stream.concat(
                Stream.of("mvn", "@MAVEN_3_10/bin/mvn").flatMap(CompanyBuildsIT::ofMaven),
                Stream.of(
                        new Way(
                                "Gradle",
                                "gradle --no-daemon -q fetch >&2",
                                "",
                                "settings.gradle: ",
                                "build.gradle: repositories { maven { url = '" + REPO
                                        + "/maven' } }; configurations { own }; dependencies { own 'org.example:parent:1' }\ntasks.register('fetch') { doLast { configurations.own.resolve() } }",
                                "~/.gradle/gradle.properties: systemProp.https.proxyHost=127.0.0.1\nsystemProp.https.proxyPort=@PORT\nsystemProp.https.proxyUser=@USER\nsystemProp.https.proxyPassword=@PROXY_PASSWORD\nsystemProp.javax.net.ssl.trustStore=@STORE"),
                        new Way(
                                "npm with a token in a variable",
                                install,
                                "Bearer " + PASSWORD,
                                "package.json: {}",
                                "TOKEN=" + PASSWORD,
                                "HTTPS_PROXY=@PROXY",
                                "NODE_EXTRA_CA_CERTS=@CERTIFICATE",
                                scope
                                        + "//repo.example.org/npm/:_authToken=${TOKEN}\n//repo.example.org/other/:_authToken=wrong-hunter2"),
                        new Way(
                                "npm with its own proxy and cafile",
                                install,
                                BASIC,
                                "package.json: {}",
                                scope
                                        + "https-proxy = \"@PROXY\"\r\ncafile=~/certificates/company.pem ; ours\r\n//repo.example.org/:_auth="
                                        + BASIC.substring("Basic ".length())),
                        new Way(
                                "npm with no password",
                                install,
                                "",
                                "package.json: {}",
                                "HTTPS_PROXY=@PROXY",
                                scope + "cafile=@CERTIFICATE"),
                        new Way(
                                "Node's fetch",
                                "node -e 'fetch(process.argv[1]).then(reply => process.exit(reply.ok ? 0 : 1))' " + REPO
                                        + "/npm/left.tgz",
                                "",
                                "HTTPS_PROXY=@PROXY",
                                "NODE_EXTRA_CA_CERTS=@CERTIFICATE"),
                        new Way(
                                "pip",
                                download,
                                "",
                                "HTTPS_PROXY=@PROXY",
                                "PIP_CERT=@CERTIFICATE",
                                "PIP_INDEX_URL=" + REPO + "/simple"),
                        new Way(
                                "pip with its own proxy and a password",
                                download,
                                BASIC,
                                "~/.config/pip/pip.conf: [global]\nindex-url =\n  https://builder:" + PASSWORD
                                        + "@repo.example.org/simple\nproxy = @PROXY\ncert = @CERTIFICATE"),
                        new Way(
                                "pip with a password in a variable",
                                download,
                                BASIC,
                                "HTTPS_PROXY=@PROXY",
                                "PIP_CERT=@CERTIFICATE",
                                "PIP_INDEX_URL=https://builder:" + PASSWORD + "@repo.example.org/simple"),
                        new Way(
                                "pip with its own proxy",
                                download,
                                "",
                                "~/.pip/pip.conf: [global]\nindex-url = " + REPO
                                        + "/simple\nproxy = @PROXY\ncert = @CERTIFICATE"),
                        new Way(
                                "npm with its certificate in its settings",
                                install,
                                "Bearer " + PASSWORD,
                                "package.json: {}",
                                "HTTPS_PROXY=@PROXY",
                                scope + "ca=\"@PEM\"\n//repo.example.org/:_authToken=" + PASSWORD),
                        new Way(
                                "git beside settings that the box cannot follow",
                                "git ls-remote " + REPO + "/git/app.git",
                                "",
                                "HTTPS_PROXY=@PROXY",
                                "GIT_SSL_CAINFO=@CERTIFICATE",
                                "~/.gitconfig: [http \"https://other.example.org\"]\nproxy = socks5h://127.0.0.1:@PORT\n[url \"git@repo.example.org:\"]\ninsteadOf = "
                                        + REPO + "/"),
                        new Way(
                                "git",
                                "git ls-remote own:app.git",
                                "",
                                "~/.gitconfig: [include]\npath = more",
                                "~/more: [http]\nproxy = @PROXY\nsslCAInfo = ~/certificates/company.pem\n[url \"" + REPO
                                        + "/git/\"]\ninsteadOf = own:")));
    }

    private static Stream<Way> ofMaven(String maven) {
        String command = maven + " -B -q validate >&2";
        String settings = "~/.m2/settings.xml: <settings>%s</settings>";
        String pom = "pom.xml: " + CHILD.formatted("");
        return Stream.of(
                new Way(
                        maven + " with a mirror, a password and a proxy",
                        command,
                        BASIC,
                        pom,
                        "OWN=" + PASSWORD,
                        "MAVEN_OPTS=" + TRUST_STORE,
                        settings.formatted(SERVER.formatted("${env.OWN}") + MIRROR + MAVEN_PROXY)),
                new Way(
                        maven + " with the POM's repository and a header",
                        command,
                        "Bearer " + PASSWORD,
                        "pom.xml: "
                                + CHILD.formatted("<properties><own>" + REPO + "</own></properties>"
                                        + OWN_REPOSITORY.replace(REPO, "${own}")),
                        "HTTPS_PROXY=@PROXY",
                        "SSL_CERT_FILE=@CERTIFICATE",
                        settings.formatted(
                                "<servers><server><id>own</id><configuration><httpHeaders><property><name>Authorization</name><value>Bearer "
                                        + PASSWORD
                                        + "</value></property></httpHeaders></configuration></server></servers>")),
                new Way(
                        maven + " with the project's settings and the JVM's proxy",
                        command + " -s own.xml",
                        "",
                        pom,
                        "own.xml: <settings>" + MIRROR + "</settings>",
                        "MAVEN_OPTS=-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=@PORT -Dhttps.proxyUser=@USER -Dhttps.proxyPassword=@PROXY_PASSWORD "
                                + TRUST_STORE));
    }

    @BeforeEach
    void mockTheCompany() throws Exception {
        company = new CompanyNetwork(machine);
        machine.environment.keySet().removeIf(name -> name.endsWith("_PROXY"));
        // The tools are those that this build finds, and the system's come last.
        machine.environment.merge(
                "PATH",
                System.getProperty("maven.home") + "/bin:" + System.getenv("PATH"),
                (path, tools) -> tools + ":" + path);
        configure(Map.of("hosts", List.of("repo.example.org"), "read", List.of(newestMaven())));
    }

    @AfterEach
    void stopTheCompany() throws IOException {
        company.close();
    }

    @ParameterizedTest
    @MethodSource("ways")
    void whatDownloadsOutsideDownloadsInsideWithNoPasswordThere(Way way) throws Exception {
        serveRegistry(way.signIn());
        for (String step : way.setUp()) {
            setUp(step);
        }

        Owner.Printed task =
                owner.delegate("true", "--verify", "set -e; " + filled(way.command()) + "; " + FIND_PASSWORDS);

        assertThat(task.text("/verify/passed")).isEqualTo("true");
        assertThat(task.json().path("warnings")).isEmpty();
        assertThat(company.requestsTo(REPO)).isNotEmpty();
    }

    @Test
    void anEncryptedPasswordInTheInstallationsSettingsIsUsedAndHidden() throws Exception {
        serveRegistry(BASIC);
        company.enterInto(machine.environment);
        setUp("pom.xml: " + CHILD.formatted(""));
        owner.shell("cp -r " + newestMaven() + " ~/maven");
        machine.environment.merge("PATH", machine.home + "/maven/bin", (path, maven) -> maven + ":" + path);
        machine.environment.put("MAVEN_OPTS", "-Duser.home=" + machine.home);

        setUp("~/.m2/settings-security.xml: <settingsSecurity><master>" + encrypted("master-password master")
                + "</master></settingsSecurity>");
        setUp("~/maven/conf/settings.xml: <settings><!-- hunter2 -->"
                + SERVER.formatted(encrypted("password " + PASSWORD)) + MIRROR + "</settings>");

        assertThat(owner.delegate("true", "--verify", "mvn -B -q validate && " + "{ " + FIND_PASSWORDS + "; }")
                        .text("/verify/passed"))
                .isEqualTo("true");
    }

    @Test
    void aPasswordGoesWithNoUploadAndToNoAddressThatTheTaskChose() throws Exception {
        serveRegistry(BASIC);
        company.enterInto(machine.environment);
        setUp("pom.xml: " + CHILD.formatted(""));
        setUp("~/.m2/settings.xml: <settings>" + SERVER.formatted(PASSWORD) + MIRROR + "</settings>");
        setUp("~/.npmrc: registry=" + REPO + "/npm/\n//repo.example.org/npm/:_authToken=" + PASSWORD);
        String script = """
                relay=$(grep -o 'http://127[^<]*' ~/.m2/settings.xml)
                curl -s -o /dev/null -w '%{http_code}\\n' -T pom.xml $relay/own.pom
                curl -s -o /dev/null -w '%{http_code}\\n' --path-as-is $relay/../admin
                echo '{"name": "own", "version": "1.0.0"}' > package.json; npm publish --//repo.example.org/npm/:_authToken=own >&2 || echo unpublished
                npm whoami --//repo.example.org/npm/:_authToken=own >&2 || echo nobody; rm package.json
                """;

        assertThat(owner.delegate(script).text("/response").lines())
                .containsExactly("403", "403", "unpublished", "nobody");
        assertThat(company.requests).extracting(CompanyNetwork.Request::method).contains("PUT");
        assertThat(company.requests)
                .filteredOn(request -> request.header("Authorization").contains(PASSWORD))
                .allMatch(request ->
                        request.method().equals("GET") && request.address().equals(REPO + "/npm/own"));
    }

    @Test
    void aPasswordThatTheBoxCannotAddIsNamedWithItsCure() throws Exception {
        serveRegistry(BASIC);
        company.enterInto(machine.environment);
        setUp("package.json: {}");
        setUp(".npmrc: registry=" + REPO + "/npm/\n//repo.example.org/npm/:_auth=${OWN}");

        Owner.Printed task = owner.delegate(7, "true", "--verify", "npm view @own/left");

        assertThat(task.warnings())
                .singleElement()
                .asString()
                .contains("wants a password", "your own settings.xml or .npmrc");
    }

    @Test
    void aRegistryOnLoopbackGetsItsToken() throws Exception {
        List<String> tokens = new CopyOnWriteArrayList<>();
        HttpServer registry = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        registry.createContext("/", exchange -> {
            tokens.add(exchange.getRequestHeaders().getFirst("Authorization"));
            exchange.sendResponseHeaders(404, -1);
            exchange.close();
        });
        registry.start();
        int port = registry.getAddress().getPort();
        configure(Map.of("ports", List.of(port)));
        setUp("~/.npmrc: registry=http://localhost:%d/\n//localhost:%1$d/:_authToken=%2$s".formatted(port, PASSWORD));
        try {
            owner.delegate("npm view left >&2 || echo missing");
        } finally {
            registry.stop(0);
        }
        assertThat(tokens).containsOnly("Bearer " + PASSWORD);
    }

    @Test
    void aPrivateRegistryIsStillAHostToAskFor() throws Exception {
        serveRegistry(BASIC);
        configure(Map.of());
        company.enterInto(machine.environment);
        setUp("pom.xml: " + CHILD.formatted(""));
        setUp("~/.m2/settings.xml: <settings>" + SERVER.formatted(PASSWORD) + MIRROR + "</settings>");

        Owner.Printed task = owner.delegate(3, "true", "--verify", "mvn -B -q validate");

        assertThat(company.requests).isEmpty();
        assertThat(owner.expect(0, "approve", task.id(), "--grant", "host:repo.example.org", "--yes")
                        .text("/verify/passed"))
                .isEqualTo("true");
    }

    /** The parent imports a BOM, under a grandparent that declares a repository. */
    @ParameterizedTest
    @CsvSource({"mvn, false", "mvn, true", "@MAVEN_3_10/bin/mvn, false", "@MAVEN_3_10/bin/mvn, true"})
    void aCompleteMavenCacheAsksNothing(String maven, boolean overlays) throws Exception {
        if (!overlays) {
            wrapBubblewrap("case \"$*\" in *--overlay-src*) exit 1;; esac; exec $real \"$@\"");
        }
        String pom =
                "<project><modelVersion>4.0.0</modelVersion>%s<groupId>org.example</groupId><artifactId>%s</artifactId><version>1</version><packaging>pom</packaging>%s</project>";
        UnaryOperator<String> under = name -> "<parent>" + COORDINATES.replace("parent", name) + "</parent>";
        String cached = "~/.m2/repository/org/example/%s/1/%1$s-1.pom: ";
        setUp(cached.formatted("top")
                + pom.formatted("", "top", OWN_REPOSITORY.replace("repo.example", "other.example")));
        setUp(cached.formatted("bom") + pom.formatted("", "bom", ""));
        setUp(
                cached.formatted("parent")
                        + pom.formatted(
                                under.apply("top"),
                                "parent",
                                "<dependencyManagement><dependencies><dependency>"
                                        + COORDINATES.replace("parent", "bom")
                                        + "<type>pom</type><scope>import</scope></dependency></dependencies></dependencyManagement>"));
        setUp("pom.xml: " + CHILD.formatted(""));
        setUp("~/.m2/settings.xml: <settings>" + MIRROR.replace("repo.example", "mirror.example") + "</settings>");
        String command = filled(maven) + " -B -q validate >&2";

        Owner.Printed task = owner.delegate(command, "--verify", command);

        assertThat(task.json().path("refusals")).isEmpty();
        assertThat(task.json().path("warnings")).isEmpty();
    }

    private String encrypted(String kindAndPassword) throws Exception {
        return owner.shell(System.getProperty("maven.home") + "/bin/mvn -B --encrypt-" + kindAndPassword)
                .replaceAll("(?s).*(\\{.*}).*", "$1");
    }

    private void serveRegistry(String signIn) throws Exception {
        owner.shell("""
                mkdir -p ../served/package; cd ../served; echo '{"name": "@own/left", "version": "1.0.0"}' > package/package.json; tar czf left.tgz package
                mkdir left-1.dist-info; printf 'Metadata-Version: 2.1\\nName: left\\nVersion: 1\\n' > left-1.dist-info/METADATA
                echo 'Wheel-Version: 1.0' > left-1.dist-info/WHEEL; /usr/bin/python3 -m zipfile -c left.whl left-1.dist-info
                """);
        Map<String, Reply> files = Map.of(
                "/maven/org/example/parent/1/parent-1.pom",
                new Reply(302, REPO + "/maven/moved.pom", new byte[0]),
                "/maven/moved.pom",
                Reply.of(200, PARENT),
                "/npm/@own%2fleft",
                Reply.of(
                        200,
                        "{'name':'@own/left','dist-tags':{'latest':'1.0.0'},'versions':{'1.0.0':{'name':'@own/left','version':'1.0.0','dist':{'tarball':'%s/npm/left.tgz'}}}}"
                                .formatted(REPO)
                                .replace('\'', '"')),
                "/npm/left.tgz",
                new Reply(200, "application/gzip", Files.readAllBytes(machine.root.resolve("served/left.tgz"))),
                "/simple/left/",
                new Reply(
                        200,
                        "text/html",
                        "<a href=\"../../packages/left-1-py3-none-any.whl\">left-1-py3-none-any.whl</a>"
                                .getBytes(UTF_8)),
                "/packages/left-1-py3-none-any.whl",
                new Reply(200, "application/zip", Files.readAllBytes(machine.root.resolve("served/left.whl"))),
                "/git/app.git/info/refs?service=git-upload-pack",
                Reply.of(200, ""),
                "/git/app.git/HEAD",
                Reply.of(200, "ref: refs/heads/main"));
        company.host(
                REPO,
                request -> signIn.isEmpty() || signIn.equals(request.header("Authorization"))
                        ? files.getOrDefault(request.address().substring(REPO.length()), Reply.of(404, "{}"))
                        : Reply.of(401, "{}"));
    }

    private void setUp(String step) throws Exception {
        String[] parts = filled(step).split(step.matches("(?s)[A-Z_]+=.*") ? "=" : ": ", 2);
        if (parts[0].matches("[A-Z_]+")) {
            machine.environment.put(parts[0], parts[1]);
        } else if (parts[0].startsWith("~/")) {
            Path file = machine.home.resolve(parts[0].substring(2));
            Files.createDirectories(file.getParent());
            Files.writeString(file, parts[1]);
        } else {
            machine.commit(parts[0], parts[1]);
        }
    }

    private String filled(String text) throws IOException {
        return text.replace("@PROXY_PASSWORD", CompanyNetwork.PROXY_PASSWORD)
                .replace("@PROXY", company.address())
                .replace("@PORT", Integer.toString(company.port()))
                .replace("@USER", CompanyNetwork.PROXY_USER)
                .replace("@CERTIFICATE", company.certificate.toString())
                .replace("@PEM", Files.readString(company.certificate).replaceAll("\\R", "\\\\n"))
                .replace("@STORE", company.trustStore.toString())
                .replace("@MAVEN_3_10", newestMaven());
    }

    /** The sandbox's profile unpacks it. */
    private static String newestMaven() {
        return Path.of("target/tools/apache-maven-3.10.0").toAbsolutePath().toString();
    }
}
