package dev.agentbridge.agents.codex;

import dev.agentbridge.model.BridgeException;
import dev.agentbridge.model.Grant;
import dev.agentbridge.model.GrantOption;
import dev.agentbridge.model.Refusal;
import dev.agentbridge.spi.RunContext;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The grant {@code tool:<server>/<tool>}, which approves one MCP tool. A tool that the owner disabled stays so. */
final class ToolGrants {
    /**
     * The names that can be granted. A dot would split the key of the -c override, and codex_apps, the server of
     * ChatGPT's apps, is not configured under mcp_servers.
     */
    private static final Pattern NAME = Pattern.compile("(?!codex_apps/)([\\w-]+)/([\\w-]+)");

    private ToolGrants() {}

    static List<GrantOption> offer(List<Refusal> refusals) {
        return refusals.stream()
                .filter(refusal -> refusal.action().equals(Refusal.TOOL)
                        && refusal.reason() == Refusal.Reason.NEEDS_APPROVAL
                        && NAME.matcher(refusal.target()).matches())
                .map(refusal -> GrantOption.of(
                                new Grant(Grant.TOOL, refusal.target()),
                                "every call of this MCP tool, with any arguments; its server runs outside the sandbox")
                        .withSuggested(true))
                .distinct()
                .toList();
    }

    static List<String> overrides(RunContext run) {
        List<String> overrides = new ArrayList<>();
        for (String tool : run.granted(Grant.TOOL)) {
            Matcher name = NAME.matcher(tool);
            if (!name.matches()) {
                throw new BridgeException(
                        BridgeException.Code.GRANT_REFUSED,
                        "codex cannot be given tool:" + tool
                                + "; it takes <server>/<tool>, in letters, digits, \"_\" and \"-\"");
            }
            overrides.add("-c");
            overrides.add("mcp_servers." + name.group(1) + ".tools." + name.group(2) + ".approval_mode=\"approve\"");
        }
        return overrides;
    }
}
