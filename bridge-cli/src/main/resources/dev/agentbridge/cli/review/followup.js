import { outdatedFor } from "./apply.js";
import { decide } from "./dialog.js";
import { button, byId, checkbox, el, kept, recall, remember, setKept } from "./elements.js";

const LONGEST_QUOTE = 200;

const quote = (line) => line.text.slice(0, LONGEST_QUOTE);
const placeOf = (file, line) => (line.after ? `${file.path}, line ${line.after}` : `${file.path}, removed line ${line.before}`);

/** The comments that have not been sent, by file and line. */
export const commentsOn = (task) => recall(`${task.id}/comments`) ?? {};

function setComment(task, place, comment) {
  remember(`${task.id}/comments`, { ...commentsOn(task), [place]: comment });
  dispatchEvent(new Event("commented"));
}

/** After an amend, each comment moves to the nearest line with the text that it was about. If none is left, it says so. */
export function followLines(task, files) {
  remember(`${task.id}/comments`, Object.fromEntries(Object.entries(commentsOn(task)).map(([place, comment], i) => {
    const file = files.find(({ path, applied }) => path === comment.path && !applied);
    const distance = (line) => (placeOf(file, line) === place ? -1 : Math.abs((line.after ?? line.before) - comment.number));
    const [line] = file?.lines.filter((each) => each.kind !== "note" && quote(each) === comment.code).sort((one, other) => distance(one) - distance(other)) ?? [];
    const moved = line && placeOf(file, line);
    return moved === place || (moved && !commentsOn(task)[moved]) ? [moved, comment] : [`${comment.path}, an earlier version (${i + 1})`, comment];
  })));
}

function commentBox(task, place, { text, ...about }) {
  const input = Object.assign(el("textarea"), { rows: 2, value: text, ariaLabel: `Comment on ${place}`, placeholder: "What should change here?" });
  input.oninput = () => setComment(task, place, input.value.trim() ? { ...about, text: input.value } : undefined);
  const box = el("div.comment", input, button("plain", "Remove", () => {
    setComment(task, place, undefined);
    box.remove();
  }));
  return Object.assign(box, { id: `comment/${place}` });
}

/** How a file's lines show the comments that they have, and take new ones. */
export function commenting(task, file) {
  return {
    notes(line) {
      const comment = commentsOn(task)[placeOf(file, line)];
      return comment ? commentBox(task, placeOf(file, line), comment) : [];
    },
    comment(line) {
      const place = placeOf(file, line);
      const fresh = { path: file.path, number: line.after ?? line.before, code: quote(line), text: "" };
      if (!byId(`comment/${place}`)) line.row.after(commentBox(task, place, commentsOn(task)[place] ?? fresh));
      byId(`comment/${place}`).firstElementChild.focus();
    },
  };
}

export function askForChanges(task, { merging = false } = {}) {
  const text = kept(Object.assign(el("textarea"), { rows: 3, ariaLabel: "What should change" }), task, "follow-up");
  const merge = checkbox(merging);
  const comments = Object.entries(commentsOn(task)).map(([place, comment]) =>
    ({ place, box: checkbox(true), words: `${place}:\n> ${comment.code.trim()}\n${comment.text.trim()}` }));
  const sent = () => comments.filter(({ box }) => box.checked);
  decide(task, "followup", {
    question: "Start a follow-up from these changes?", confirm: "Start", outdated: outdatedFor(task),
    details: [
      el("label.field", "What should change", text),
      comments.map(({ box, words }) => el("label.option", box, el("pre.quote.whole", words))),
      el("div.extras", el("label", merge, "First merge the task onto HEAD, my latest commit, and resolve any conflicts")),
      el("p", "It runs on the same agent, with none of this task's grants."),
    ],
    choices: () => ({
      merge: merge.checked,
      text: [text.value.trim(), sent().length > 0 && "Address these comments on your changes.", ...sent().map(({ words }) => words)]
        .filter(Boolean).join("\n\n"),
    }),
    done() {
      setKept(text, "value", "");
      sent().forEach(({ place }) => setComment(task, place, undefined));
      location.hash = "running";
    },
  });
}
