import { decide } from "./dialog.js";
import { button, checkbox, el, files, kept, remember, shortId } from "./elements.js";
import { api } from "./server.js";

const TARGETS = {
  checkout: "In my checkout, uncommitted",
  commit: "As a commit on my current branch",
  branch: "As a commit on another branch",
  pull_request: "As a pull request",
};
const ACCEPTANCES = { check: "Accept its changes to the check", secret: "Accept the secret" };

/** Why applying a task's changes is probably not what the owner wants, or is sure to be refused. */
export function doubts(task) {
  return [
    ...task.concerns.map(({ message, accepted }) => `${message}${accepted ? " (accepted)" : ""}.`),
    task.replacedBy && `Task ${shortId(task.replacedBy)} has replaced this one. Its changes are probably the ones to apply.`,
    task.approval === "pending" && "The agent was refused something, so its work may be unfinished.",
    task.status !== "completed" && "The task did not complete, so its changes cannot be applied. Ask for changes to finish them.",
    task.outOfScope.length > 0 && `These files are outside the task's scope, and cannot be applied: ${task.outOfScope.join(", ")}`,
    task.conflicts.length > 0 && `These files still hold conflict markers: ${task.conflicts.join(", ")}`,
    task.verified === false && "The verify command failed.",
    task.isUnproved && "The verify command also passes without the change, so no test covers it.",
  ].filter(Boolean);
}

export const outdatedFor = (task) => (now) =>
  (now.applied && "the changes were applied elsewhere")
  || (now.discarded && "the changes were discarded elsewhere")
  || (now.changesId !== task.changesId && "the changes were amended or partly applied elsewhere")
  || (now.replacedBy && now.replacedBy !== task.replacedBy && `task ${shortId(now.replacedBy)} has replaced this one`);

export const laterEdits = (edits) => `These later edits in the worktree are not among the changes: ${edits.join(", ")}`;

const pathList = (rows) => el("ul.refusals", rows.map(({ kind, path }) => el("li", kind && el("span.kind", kind), el("code", path))));

/** Where the changes go, with the fields that each place needs. A pull request takes the whole task. */
function destination(task, diff, isPart, preset) {
  const target = kept(el("select", Object.entries(TARGETS).map(([value, text]) =>
    Object.assign(el("option", text), { value, disabled: isPart && value === "pull_request" }))), task, "target");
  const branch = kept(Object.assign(el("input"), { type: "text", value: `agent/${shortId(task.id)}`, spellcheck: false }), task, "branch");
  const message = kept(Object.assign(el("textarea"), { rows: 4, value: diff.message }), task, "message");
  const skipHooks = checkbox(preset.skipHooks ?? false);
  const fields = [
    [el("label.field", "Branch", branch), ["branch"]],
    [el("label.field", "Commit message", message), ["commit", "branch"]],
    [el("div.extras", el("label", skipHooks, "Skip my commit hooks")), ["commit"]],
    [el("p.meta", "A branch is pushed to your remote, with the task's export. Your checkout stays as it is."), ["pull_request"]],
  ];
  target.onchange = () => fields.forEach(([field, targets]) => (field.hidden = !targets.includes(target.value)));
  target.value = preset.target ?? (target.selectedOptions[0].disabled ? "checkout" : target.value);
  target.onchange();
  return {
    controls: [el("label.field", "Where", target), fields.map(([field]) => field)],
    choices: () => ({
      target: target.value, branch: branch.value, skipHooks: skipHooks.checked,
      message: ["commit", "branch"].includes(target.value) && message.value !== diff.message ? message.value : undefined,
    }),
  };
}

export function apply(task, diff, chosen, preset = {}) {
  const all = diff.files.filter((file) => !file.applied);
  const isPart = chosen.length < all.length;
  const where = destination(task, diff, isPart, preset);
  // A part can have a concern that the whole lacks, which only a refused apply brings to light.
  const concerns = Object.keys(ACCEPTANCES)
    .filter((kind) => task.concerns.some((each) => each.kind === kind && !each.accepted) || task.outcome?.remedies.includes(`accept_${kind}`))
    .map((kind) => ({ kind, box: checkbox(false) }));
  const edits = el("div");
  api(`/tasks/${task.id}/edits`).then((paths) => paths.length > 0 && edits.append(el("p.warning", laterEdits(paths))), () => {});
  decide(task, "apply", {
    question: isPart ? `Apply ${chosen.length} of ${files(all.length)}?` : `Apply the changes to ${files(all.length)}?`,
    confirm: "Apply", outdated: outdatedFor(task), verifies: true,
    working: task.verify ? `Applying. If your checkout has changed, ${task.verify} runs first, which may take a while.` : "Applying.",
    details: [
      edits,
      doubts(task).map((doubt) => el("p.warning", doubt)),
      task.plan && task.step && el("p.warning", `This holds the plan ${task.plan} up to its step ${task.step}, and no later step.`),
      el("p", "These changes to ", el("code", task.workspace), " are taken", isPart && ", and the rest stay with the task", ":"),
      pathList(chosen),
    ],
    controls: [where.controls, el("div.extras", concerns.map(({ kind, box }) => el("label", box, ACCEPTANCES[kind])))],
    done: () => remember(`${task.id}/message`, null),
    choices: () => ({
      ...where.choices(),
      changesId: diff.changesId,
      files: isPart ? chosen.map((file) => file.name) : undefined,
      accept: concerns.filter(({ box }) => box.checked).map(({ kind }) => kind),
    }),
  });
}

export function acceptButton(task, diff, { kind, message, paths }) {
  return button("plain", `${ACCEPTANCES[kind]}…`, () => decide(task, "accept", {
    question: `${ACCEPTANCES[kind]}?`, confirm: "Accept", outdated: outdatedFor(task),
    details: [el("p.warning", `${message}.`), pathList(paths.map((path) => ({ path }))), el("p", "Nothing is applied yet.")],
    choices: () => ({ changesId: diff.changesId, accept: [kind] }),
  }));
}

export function amendButton(task, edits) {
  return button("plain", "Add them…", () => decide(task, "amend", {
    question: "Add your edits to the task's changes?", confirm: "Add", outdated: outdatedFor(task), working: "Checking the changes again.",
    details: pathList(edits.map((path) => ({ path }))),
  }));
}

export async function discard(task) {
  const edits = await api(`/tasks/${task.id}/edits`);
  decide(task, "discard", {
    question: `Discard the changes to ${files(task.unappliedFiles)}?`, confirm: "Discard", style: "danger", outdated: outdatedFor(task),
    details: [
      edits.length > 0 && [el("p.warning", "These edits that were made in its worktree since are deleted too:"), pathList(edits.map((path) => ({ path })))],
      el("p", "This cannot be undone."),
    ],
    choices: () => ({ changesId: task.changesId, edits }),
  });
}
