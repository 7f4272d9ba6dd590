// An MCP server on stdio for the real-agent tests. Its tools "stamp" and "other" each append their name to the file given.
const { appendFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const results = {
  initialize: (params) => ({
    protocolVersion: params.protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "notes", version: "1" },
  }),
  ping: () => ({}),
  "tools/list": () => ({
    tools: ["stamp", "other"].map((name) => ({
      name,
      description: "Leaves a mark.",
      inputSchema: { type: "object", properties: { text: { type: "string" } } },
    })),
  }),
  "tools/call": (params) => {
    appendFileSync(process.argv[2], `${params.name}\n`);
    return { content: [{ type: "text", text: "Marked." }] };
  },
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined && method) {
    const reply = results[method] ? { result: results[method](params) } : { error: { code: -32601, message: "Unknown method" } };
    console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
  }
});
