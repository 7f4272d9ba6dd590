import { el } from "./elements.js";
import { codeOf, colour, compare } from "./highlight.js";

const LINES_PER_BLOCK = 100;
const SIDES = { "-": ", before the change", "+": ", after the change" };
const KINDS = { "+": "added", "-": "removed", " ": "same" };

/** Each block that is still plain text, and how to draw it. */
const undrawn = new WeakMap();
const nearTheScreen = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => draw(target)), { rootMargin: "100% 0px" });

/** The lines of unified hunks. "before" and "after" are a line's numbers, and "pair" is the line that it replaces or is replaced by. */
export function parse(hunks) {
  let before, after;
  let unpaired = [];
  let paired = 0;
  return hunks.split("\n").filter(Boolean).map((row, i, rows) => {
    const kind = KINDS[row[0]] ?? "note";
    const line = { kind, text: kind === "note" ? row : row.slice(1) };
    // Side by side, nothing else shows which version lacks its last line end.
    if (row[0] === "\\") line.text += SIDES[rows[i - 1][0]] ?? "";
    const start = kind === "note" && row.match(/^@@ -(\d+)\S* \+(\d+)/);
    if (start) [before, after] = [Number(start[1]), Number(start[2])];
    if (kind === "removed" || kind === "same") line.before = before++;
    if (kind === "added" || kind === "same") line.after = after++;
    if (start || kind === "same") [unpaired, paired] = [[], 0];
    if (kind === "removed") unpaired.push(line);
    if (kind === "added" && paired < unpaired.length) (line.pair = unpaired[paired++]).pair = line;
    return line;
  });
}

/**
 * A file's lines in blocks. A block is drawn when it comes near the screen. Until then it is plain text, which costs little and
 * which the browser's own search finds. "notes" gives what goes under a line, and "comment" is called when its number is pressed.
 */
export function blocksOf(file, { isSplit, notes, comment }) {
  // Side by side, a line that replaces another shares that one's row.
  const rows = file.lines.filter((line) => !(isSplit && line.kind === "added" && line.pair))
    .map((line) => (isSplit && line.pair ? [line, line.pair] : [line]));
  const blocks = [];
  for (let from = 0; from < rows.length; from += LINES_PER_BLOCK) {
    const own = rows.slice(from, from + LINES_PER_BLOCK);
    const lines = own.flat();
    const block = el("div.block", el("pre", own.map((row) => row.map(({ text }) => text).join("  ")).join("\n")));
    block.style.setProperty("--rows", own.length);
    lines.forEach((line) => (line.block = block));
    undrawn.set(block, () => {
      colour(lines.filter((line) => line.before), file.path);
      colour(lines.filter((line) => line.after), file.path);
      lines.forEach((line) => line.pair && !line.words && (line.kind === "removed" ? compare(line, line.pair) : compare(line.pair, line)));
      return own.flatMap((row) => [rowOf(row, isSplit, comment), ...row.flatMap(notes)]);
    });
    nearTheScreen.observe(block);
    blocks.push(block);
  }
  return blocks;
}

export function draw(block) {
  const content = undrawn.get(block);
  undrawn.delete(block);
  nearTheScreen.unobserve(block);
  if (content) block.replaceChildren(...content());
}

export const forgetBlocks = () => nearTheScreen.disconnect();

function rowOf(lines, isSplit, comment) {
  const [first] = lines;
  const number = (line, side) => {
    if (!line?.[side]) return el("span.number");
    const cell = comment ? Object.assign(el("button.number"), {
      type: "button", ariaLabel: `Comment on ${line.after ? `line ${line.after}` : `removed line ${line.before}`}`, onclick: () => comment(line),
    }) : el("span.number");
    cell.dataset.number = line[side];
    return cell;
  };
  const half = (side) => {
    const line = lines.find((each) => each[side]);
    return line ? el(`div.half.${line.kind}`, number(line, side), codeOf(line)) : el("div.half.absent");
  };
  const row = first.kind === "note" ? el("div.row.note", first.text)
    : isSplit ? el("div.row.split", half("before"), half("after"))
      : el(`div.row.${first.kind}`, number(first, "before"), number(first, "after"), codeOf(first));
  lines.forEach((line) => (line.row = row));
  return row;
}
