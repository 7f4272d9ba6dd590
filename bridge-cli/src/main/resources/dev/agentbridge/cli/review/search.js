import { draw } from "./diff.js";
import { button, el } from "./elements.js";

/** A search over the names and lines of all files, whether they are drawn or folded. "reveal" unfolds a file. */
export function searchBox(files, reveal) {
  const input = Object.assign(el("input"), { type: "search", id: "search", placeholder: "Search all files (/)", ariaLabel: "Search all files" });
  const count = el("output.meta");
  let matches = [];
  let at = 0;

  function go(step) {
    document.querySelector(".found")?.classList.remove("found");
    at = (at + step + matches.length) % matches.length || 0;
    count.textContent = matches.length > 0 ? `${at + 1} of ${matches.length}` : input.value && "No match";
    if (matches.length === 0) return;
    const { file, line } = matches[at];
    reveal(file);
    if (line) draw(line.block);
    const found = line?.row ?? file.element.firstElementChild;
    found.classList.add("found");
    found.scrollIntoView({ block: "center" });
  }

  input.oninput = () => {
    const has = (text) => text.toLowerCase().includes(input.value.toLowerCase());
    matches = !input.value ? [] : files.flatMap((file) => [
      ...(has(file.path) ? [{ file }] : []),
      ...file.lines.filter((line) => line.kind !== "note" && has(line.text)).map((line) => ({ file, line })),
    ]);
    at = 0;
    go(0);
  };
  input.onkeydown = (event) => {
    if (event.key === "Enter") go(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") input.blur();
  };
  return el("div.search", input, count, Object.assign(button("plain", "↓", () => go(1)), { ariaLabel: "Next match" }));
}
