package dev.agentbridge.internal.request;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentbridge.model.Autonomy;
import dev.agentbridge.model.Concern;
import dev.agentbridge.model.Isolation;
import dev.agentbridge.model.TaskRequest;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RequestOptionsTest {
    private static final Map<Class<?>, Object> SAMPLES = Map.ofEntries(
            Map.entry(String.class, "sample"),
            Map.entry(List.class, List.of("sample")),
            Map.entry(Map.class, Map.of("name", "sample")),
            Map.entry(Set.class, Set.of(Concern.Kind.CHECK)),
            Map.entry(Duration.class, Duration.ofSeconds(7)),
            Map.entry(Integer.class, 7),
            Map.entry(Boolean.class, true),
            Map.entry(boolean.class, true),
            Map.entry(Path.class, Path.of("sample")),
            Map.entry(Autonomy.class, Autonomy.FULL),
            Map.entry(Isolation.class, Isolation.NONE));

    static Stream<Method> setters() {
        return Stream.of(TaskRequest.Builder.class.getDeclaredMethods())
                .filter(method -> Modifier.isPublic(method.getModifiers()) && method.getParameterCount() == 1);
    }

    @ParameterizedTest
    @MethodSource("setters")
    void whatTheBuilderSetsIsADeclaredOptionThatIsCopiedComparedAndStored(Method setter) throws Exception {
        TaskRequest plain = TaskRequest.builder("Fix it").build();
        TaskRequest.Builder builder = plain.toBuilder();
        setter.invoke(builder, SAMPLES.get(setter.getParameterTypes()[0]));
        TaskRequest changed = builder.build();

        assertThat(changed).isNotEqualTo(plain).isEqualTo(changed.toBuilder().build());
        assertThat(RequestJson.read(RequestJson.stored(changed)))
                .as("declared in RequestOptions")
                .isEqualTo(changed);
    }

    @Test
    void anImportChoosesOnlyWhatTheOwnerIsShown() {
        assertThat(RequestOptions.ALL)
                .filteredOn(option -> option.is(Option.Importing.IMPORTED))
                .allMatch(option -> option.is(Option.Showing.SHOWN))
                .extracting(Option::name)
                .as("each of these is also in the command's display of an imported request")
                .containsExactlyInAnyOrder(
                        "text",
                        "context",
                        "criteria",
                        "owns",
                        "model",
                        "effort",
                        "schema",
                        "repair",
                        "verify",
                        "labels");
    }

    @Test
    void aKeysDigestIsMadeOfTheTextThatVersionTwoHashed() throws Exception {
        TaskRequest.Builder all = TaskRequest.builder("");
        for (Method setter : setters().toList()) {
            setter.invoke(all, SAMPLES.get(setter.getParameterTypes()[0]));
        }

        assertThat(RequestJson.keyed(TaskRequest.builder("Fix it").build()).replace('"', '\''))
                .isEqualTo("{'text':'Fix it','context':'','agent':null,'workspace':'','model':null,'autonomy':'auto',"
                        + "'isolation':'worktree','include_uncommitted':false,'from':null,'verify':null,'timeout_ms':null,"
                        + "'idle_timeout_ms':null,'wait_for_approval_ms':null,'criteria':[],'owns':[]}");
        assertThat(RequestJson.keyed(all.build()).replace('"', '\'').replace("sample", "s"))
                .startsWith("{'text':'s','context':'s','agent':'s','workspace':'s','model':'s','autonomy':'full',"
                        + "'isolation':'none','include_uncommitted':true,'from':'s','verify':'s','timeout_ms':7000,"
                        + "'idle_timeout_ms':7000,'wait_for_approval_ms':null,'criteria':['s'],'sandbox':true,'onto':'s',"
                        + "'repair':7,'schema':'s','effort':'s','after':['s'],'continue':true,'owns':['s']");
    }
}
