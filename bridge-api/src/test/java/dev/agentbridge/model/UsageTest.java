package dev.agentbridge.model;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class UsageTest {
    @Test
    void aCostThatLeavesOutTokensWithNoPriceIsPartial() {
        Usage priced = Usage.of(10, 1).withCostUsd(0.5);

        assertThat(priced.plus(Usage.of(10, 1)))
                .isEqualTo(Usage.of(20, 2).withCostUsd(0.5).asPartial());
        assertThat(Usage.of(10, 1).plus(priced).toString()).isEqualTo("at least 20 in, 2 out, $0.5000");
        assertThat(priced.plus(Usage.NONE)).isEqualTo(priced);
        assertThat(Usage.of(10, 1).plus(Usage.of(10, 1)).isPartial()).isFalse();
    }
}
