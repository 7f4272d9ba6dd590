import { decide } from "./dialog.js";
import { badge, button, checkbox, el, files, kept, loading, setKept, shortId } from "./elements.js";
import { api } from "./server.js";

const MOST_OPEN_FILES = 10;
const MOST_OPEN_LINES = 500;

/** Why applying a task's changes is probably not what the owner wants, or is sure to be refused. */
export function doubts(task) {
  return [
    task.replacedBy && `Task ${shortId(task.replacedBy)} has replaced this one. Its changes are probably the ones to apply.`,
    task.approval === "pending" && "The agent was refused something, so its work may be unfinished.",
    task.status !== "completed" && "The task did not complete, so its changes cannot be applied. Ask for changes to finish them.",
    task.outOfScope.length > 0 && `These files are outside the task's scope, and cannot be applied: ${task.outOfScope.join(", ")}`,
    task.conflicts.length > 0 && `These files still hold conflict markers: ${task.conflicts.join(", ")}`,
    task.verified === false && "The verify command failed.",
    task.isUnproved && "The verify command also passes without the change, so no test covers it.",
    ...task.concerns.map(({ message, accepted }) => `${message}${accepted ? " (accepted)" : ""}.`),
  ].filter(Boolean);
}

const outdatedFor = (task) => (now) =>
  (now.applied && "the changes were applied elsewhere")
  || (now.discarded && "the changes were discarded elsewhere")
  || (now.unappliedFiles !== task.unappliedFiles && "the changes were amended or partly applied elsewhere")
  || (now.replacedBy && now.replacedBy !== task.replacedBy && `task ${shortId(now.replacedBy)} has replaced this one`);

function fileDiff(task, file, open, box) {
  const lineStyle = (line) => ({ "+": "added", "-": "removed", "@": "hunk" })[line[0]] ?? "same";
  const details = Object.assign(el("details.file", el("summary",
    el("code", file.path), el("span.meta", [file.kind, file.notes].filter(Boolean).join(", ")),
    el("span.plus", `+${file.added}`), el("span.minus", `−${file.removed}`),
    task.outOfScope.includes(file.path) && badge("out of scope"))), { open });
  details.addEventListener("toggle", () => {
    if (details.open && !details.querySelector("pre")) {
      details.append(el("pre", file.hunks.split("\n").filter(Boolean).map((line) => el(`span.${lineStyle(line)}`, line))));
    }
  });
  return el("div.ticked", box, kept(details, task, `diff/${file.path}`));
}

function applyButton(task, ticked, all) {
  return button(doubts(task).length ? "plain" : "primary", "Apply…", () => {
    const chosen = ticked();
    const commit = checkbox(false);
    const concerns = task.concerns.filter(({ accepted }) => !accepted).map(({ kind }) => ({ kind, box: checkbox(false) }));
    decide(task, "apply", {
      question: chosen.length < all.length ? `Apply ${chosen.length} of ${files(all.length)}?` : `Apply the changes to ${files(all.length)}?`,
      confirm: "Apply", outdated: outdatedFor(task), verifies: true,
      working: task.verify ? `Applying. If your checkout has changed, ${task.verify} runs first, which may take a while.` : "Applying.",
      details: [
        doubts(task).map((doubt) => el("p.warning", doubt)),
        task.plan && task.step && el("p.warning", `This holds the plan ${task.plan} up to its step ${task.step}, and no later step.`),
        el("p", "These files are changed in ", el("code", task.workspace), chosen.length < all.length && ", and the rest stay with the task", ":"),
        el("ul.refusals", chosen.map((file) => el("li", el("span.kind", file.kind), el("code", file.path)))),
        el("div.extras",
          concerns.map(({ kind, box }) => el("label", box, kind === "check" ? "Accept its changes to the check" : "Accept the secret")),
          el("label", commit, "Commit them on the current branch too")),
      ],
      choices: () => ({
        files: chosen.map((file) => file.digest),
        commit: commit.checked,
        accept: concerns.filter(({ box }) => box.checked).map(({ kind }) => kind),
      }),
    });
  });
}

function discardButton(task) {
  return button("danger", "Discard…", () => decide(task, "discard", {
    question: `Discard the changes to ${files(task.unappliedFiles)}?`,
    confirm: "Discard", style: "danger", outdated: outdatedFor(task), details: el("p", "This cannot be undone."),
  }));
}

/** The buttons come with the diff, so that nothing is applied unseen. */
async function review(task) {
  const undecided = task.unappliedFiles > 0;
  const [diff, edits] = await Promise.all([api(`/tasks/${task.id}/diff`), undecided ? api(`/tasks/${task.id}/edits`) : []]);
  const boxes = diff.map((file) => undecided
    && kept(Object.assign(checkbox(!task.outOfScope.includes(file.path)), { ariaLabel: `Apply ${file.path}` }), task, `apply/${file.path}`));
  const ticked = () => diff.filter((file, i) => boxes[i].checked);
  const apply = applyButton(task, ticked, diff);
  const content = el("div",
    diff.map((file, i) => fileDiff(task, file, i < MOST_OPEN_FILES && file.added + file.removed < MOST_OPEN_LINES, boxes[i])),
    edits.length > 0 && el("p.warning", `These later edits in the worktree are not among the changes: ${edits.join(", ")}`),
    undecided && el("div.actions", task.status === "completed" && apply, discardButton(task)));
  content.oninput = () => (apply.disabled = ticked().length === 0);
  content.oninput();
  return content;
}

export function changes(task) {
  const summary = `${task.applied ? "See" : "Review"} the changes to ${files(task.files)}`;
  return loading(kept(el("details.part.fold", el("summary", summary)), task, "changes"), () => review(task));
}

export function followUpForm(task) {
  const text = kept(Object.assign(el("textarea"), { rows: 3, ariaLabel: "What should change" }), task, "follow-up");
  const merge = kept(checkbox(false), task, "merge");
  const form = el("form", text,
    el("div.extras", el("label", merge, "First merge the task onto HEAD, my latest commit, and resolve any conflicts")),
    el("div.actions", el("button.plain", "Send to the agent…")));
  form.oninput = () => { text.required = !merge.checked; };
  form.oninput();
  form.onsubmit = (event) => {
    event.preventDefault();
    decide(task, "followup", {
      question: "Start a follow-up from these changes?", confirm: "Start", outdated: outdatedFor(task),
      details: [
        text.value && el("pre.quote.whole", text.value),
        merge.checked && el("p", "The changes are first merged onto your latest commit, and the agent gets the conflicts to resolve."),
        el("p", "It runs on the same agent, with none of this task's grants."),
      ],
      choices: () => ({ text: text.value, merge: merge.checked }),
      done: () => setKept(text, "value", ""),
    });
  };
  return kept(el("details.part.fold", el("summary", "Ask for changes"), form), task, "ask");
}
