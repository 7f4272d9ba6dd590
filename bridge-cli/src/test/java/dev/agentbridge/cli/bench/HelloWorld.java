package dev.agentbridge.cli.bench;

/** The least that a JVM can be started for. */
final class HelloWorld {
    private HelloWorld() {}

    @SuppressWarnings("SystemOut")
    public static void main(String[] arguments) {
        System.out.println("Hello, world");
    }
}
