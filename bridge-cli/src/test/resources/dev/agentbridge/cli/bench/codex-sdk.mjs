// Runs each line of its input as a task through @openai/codex-sdk, and prints the answer.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [sdk, codexPathOverride] = process.argv.slice(2);
const { Codex } = await import(pathToFileURL(sdk));
const codex = new Codex({ codexPathOverride });

for await (const prompt of createInterface({ input: process.stdin })) {
  const thread = codex.startThread({ sandboxMode: "workspace-write", skipGitRepoCheck: true });
  console.log((await thread.run(prompt)).finalResponse);
}
