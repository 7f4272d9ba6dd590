package dev.agentbridge.cli.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs contenders in turn, so that whatever else the machine does falls on all of them alike.
 *
 * @param warmUps rounds that are run first and not counted
 */
record Rounds(int warmUps, int counted) {

    private static final long SEED = 1;

    /** One run of a contender, which gives its cost. */
    interface Trial {
        double run() throws Exception;
    }

    /** Each contender's median, in the order given. The turns are shuffled, since a run also pays for what the one before left to do. */
    double[] medians(Trial... contenders) throws Exception {
        double[][] costs = new double[contenders.length][warmUps + counted];
        List<Integer> turns =
                new ArrayList<>(IntStream.range(0, contenders.length).boxed().toList());
        Random random = new Random(SEED);
        for (int round = 0; round < warmUps + counted; round++) {
            Collections.shuffle(turns, random);
            for (int contender : turns) {
                costs[contender][round] = contenders[contender].run();
            }
        }
        return Stream.of(costs)
                .mapToDouble(all -> median(Arrays.copyOfRange(all, warmUps, all.length)))
                .toArray();
    }

    /** Times the work, and checks its result once the clock has stopped. */
    static <T> double timed(Callable<T> work, Consumer<T> check) throws Exception {
        long start = System.nanoTime();
        T result = work.call();
        double millis = (System.nanoTime() - start) / 1e6;
        check.accept(result);
        return millis;
    }

    private static double median(double[] values) {
        Arrays.sort(values);
        return (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
    }
}
