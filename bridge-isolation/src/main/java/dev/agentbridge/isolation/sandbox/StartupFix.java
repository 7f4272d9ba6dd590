package dev.agentbridge.isolation.sandbox;

import dev.agentbridge.internal.os.Disk;
import java.nio.file.Files;
import java.nio.file.Path;

/** What to do on each kind of system that does not let bubblewrap start. */
final class StartupFix {
    private StartupFix() {}

    static String forThisSystem(String complaint) {
        return forSystemAt(Path.of("/"), complaint);
    }

    static String forSystemAt(Path root, String complaint) {
        if (text(root.resolve("proc/version")).contains("-Microsoft")) {
            return "WSL1 has no namespaces, so convert the distribution to WSL2";
        }
        if (Files.exists(root.resolve(".dockerenv")) || Files.exists(root.resolve("run/.containerenv"))) {
            return "start the container with --security-opt for each of seccomp=unconfined, apparmor=unconfined and systempaths=unconfined";
        }
        if (text(root.resolve("proc/sys/kernel/apparmor_restrict_unprivileged_userns"))
                        .strip()
                        .equals("1")
                || complaint.contains("RTM_NEWADDR")
                || complaint.contains("uid map")) {
            return "AppArmor restricts user namespaces, so install apparmor-profiles, copy /usr/share/apparmor/extra-profiles/bwrap-userns-restrict to /etc/apparmor.d and load it with apparmor_parser -r; on a CI runner, \"sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\" is enough";
        }
        return "allow unprivileged user namespaces, with the sysctl user.max_user_namespaces and, where it exists, kernel.unprivileged_userns_clone";
    }

    private static String text(Path file) {
        return Files.isReadable(file) ? Disk.read(file).orElse("") : "";
    }
}
