package dev.agentbridge.internal.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class TurnOrderTest {
    @Test
    void freeSlotsGoToTheFirstInLine() {
        List<TurnOrder.Ticket> queue = List.of(isolated("b"), isolated("c"), isolated("d"));

        assertThat(TurnOrder.due(List.of(isolated("a")), queue, 3)).containsExactly("b", "c");
        assertThat(TurnOrder.due(List.of(isolated("a")), queue, 1)).isEmpty();
    }

    @Test
    void aTaskThatWaitsForItsWorkspaceTakesNoSlotAndIsNotOvertakenThere() {
        List<TurnOrder.Ticket> queue =
                List.of(inPlace("whole", "/app"), inPlace("docs", "/app/docs"), inPlace("elsewhere", "/lib"));

        assertThat(TurnOrder.due(List.of(inPlace("running", "/app/src")), queue, 2))
                .containsExactly("elsewhere");
    }

    @Test
    void aTaskThatIsListedAsBothQueuedAndRunningDoesNotBlockItself() {
        TurnOrder.Ticket both = inPlace("a", "/app");

        assertThat(TurnOrder.due(List.of(both), List.of(both), 1)).containsExactly("a");
    }

    private static TurnOrder.Ticket isolated(String id) {
        return new TurnOrder.Ticket(id, 0, null);
    }

    private static TurnOrder.Ticket inPlace(String id, String workspace) {
        return new TurnOrder.Ticket(id, 0, Path.of(workspace));
    }
}
