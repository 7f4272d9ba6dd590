// Reads a file of JSON lines twice, and prints the second pass's milliseconds and its number of events.
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { once } from "node:events";

async function pass() {
  let events = 0;
  const lines = createInterface({ input: createReadStream(process.argv[2]), crlfDelay: Infinity });
  lines.on("line", (line) => {
    const event = JSON.parse(line);
    if (event.type ?? event.event) events++;
  });
  await once(lines, "close");
  return events;
}

await pass();
const start = performance.now();
const events = await pass();
console.log(JSON.stringify({ millis: performance.now() - start, events }));
