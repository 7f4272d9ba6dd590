import { approvalForm, heldCall, importedRequest, refusalRow } from "./approval.js";
import { changes, doubts, followUpForm } from "./changes.js";
import { decide, reasonField, wholeRequest } from "./dialog.js";
import { badge, button, el, files, kept, link, loading, shortId, time } from "./elements.js";
import { api } from "./server.js";

const isActive = (task) => task.status === "queued" || task.status === "running";

/** The words for a task's state, worst first. "completed" stands only where nothing else holds the task up. */
export function states(task) {
  const troubles = [
    task.held && "waiting",
    task.approval === "pending" && "needs approval",
    ...(task.unappliedFiles > 0
      ? [task.outOfScope.length > 0 && "out of scope", task.conflicts.length > 0 && "conflicts", task.replacedBy && "replaced"]
      : []),
    task.verified === false && "verify failed",
    task.isUnproved && "not proved",
    task.unappliedFiles > 0 && task.verdict === "needs_review" && "needs review",
  ].filter(Boolean);
  return [
    (task.status !== "completed" || troubles.length === 0) && !task.held && task.status,
    ...troubles,
    task.verified && !task.isUnproved && task.concerns.every(({ accepted }) => accepted) && "verified",
    task.importedRequest && "imported",
    task.approval === "rerun" && "approved",
    // A task whose refusals were all answered during its run is stored as dismissed too.
    task.approval === "dismissed" && task.refusals.some(({ reason }) => !["declined", "denied_by_rule"].includes(reason)) && "dismissed",
    task.applied ? "applied" : task.appliedPaths.length > 0 && "partly applied",
    task.discarded && "discarded",
  ].filter(Boolean);
}

function answer(task) {
  return task.response && [
    el("pre.quote", task.response),
    task.responseIsCut && loading(kept(el("details.part.fold", el("summary", "The whole answer")), task, "answer"),
      async () => el("pre.quote.whole", (await api(`/tasks/${task.id}/texts`)).response)),
  ];
}

function progress(task) {
  const cancel = () => {
    const reason = reasonField("Why (optional)");
    decide(task, "cancel", {
      question: "Stop this task?", confirm: "Stop the task", style: "danger", working: "Stopping.", choices: reason.choices,
      details: [el("p", "The agent is stopped. What it has changed so far is kept."), reason.row],
      outdated: (now) => !isActive(now) && "the task has ended",
    });
  };
  return el("div.part",
    task.quotaResetAt && el("p.meta", `Waits for its agent's quota until ${time(task.quotaResetAt)}`),
    Object.assign(el("pre.quote.events"), { role: "log", ariaLabel: "Events", hidden: true }),
    el("div.actions", button("danger", "Cancel the task…", cancel)));
}

/** Events arrive all the time, so they are written into the card that is there. */
export function showEvents(article, events) {
  const log = article.querySelector(".events");
  const text = events.join("\n");
  if (!log || log.textContent === text) return;
  const follows = log.scrollHeight - log.scrollTop - log.clientHeight < 5;
  Object.assign(log, { textContent: text, hidden: !text });
  if (follows) log.scrollTop = log.scrollHeight;
}

export function card(task) {
  const undecided = task.unappliedFiles > 0;
  const content = [
    task.grants.length > 0 && el("ul.refusals", task.grants.map((grant) => el("li", el("span.kind", "granted"), el("code", grant)))),
    [task.failure, ...(undecided ? doubts(task) : []), ...task.warnings].filter(Boolean).map((warning) => el("p.warning", warning)),
    answer(task),
    task.verifyFailure !== null && el("div.part",
      el("h4", task.failedAtApply ? "The verify command failed at the last apply, so nothing was applied" : "What the verify command printed"),
      el("pre.quote", task.verifyFailure || "(nothing)")),
    task.refusals.length > 0 && el("div.part", el("h4", "Refused"), el("ul.refusals", task.refusals.map(refusalRow))),
    importedRequest(task),
    task.held && heldCall(task),
    task.approval === "pending" && approvalForm(task),
    isActive(task) && progress(task),
    task.appliedPaths.length > 0 && el("p.meta.part", `Applied earlier, ${files(task.appliedPaths.length)}: ${task.appliedPaths.join(", ")}`),
    !task.importedRequest && kept(wholeRequest(task), task, "request"),
    task.files > 0 && !task.discarded && changes(task),
    undecided && followUpForm(task),
  ];
  const article = el("article.card",
    el("header", el("h3", task.title), el("div.badges", states(task).map(badge))),
    el("p.meta",
      [shortId(task.id), task.agent, task.workspace, time(task.createdAt), task.plan && task.step && `Step ${task.step} of plan ${task.plan}`]
        .map((fact) => fact && el("span", fact)),
      link(task.rerunId ? "Re-run as" : "Continued as", task.rerunId ?? task.replacedBy),
      link("Re-run of", task.retryOf),
      link("Follows", task.followUpOf)),
    task.section === "settled" ? kept(el("details.more", el("summary", "Details"), content), task, "details") : content);
  return Object.assign(article, { id: `task-${task.id}`, tabIndex: -1, ariaLabel: task.title });
}

/** The plans that still have an open task, each with the latest task of every step that has begun. */
export function plans(newestFirst) {
  const stepsByPlan = new Map();
  for (const task of newestFirst.filter((task) => task.plan && task.step).reverse()) {
    const key = `${task.workspace}\n${task.plan}`;
    stepsByPlan.set(key, (stepsByPlan.get(key) ?? new Map()).set(task.step, task));
  }
  return [...stepsByPlan.values()]
    .map((steps) => [...steps.values()])
    .filter((steps) => steps.some((task) => task.section !== "settled"))
    .map((steps) => ({
      name: steps[0].plan,
      workspace: steps[0].workspace,
      // A step that a later one builds on is done, and has not been replaced.
      steps: steps.map((task) => ({ id: task.id, step: task.step, title: task.title, state: states({ ...task, replacedBy: null })[0] })),
    }));
}

export function planCard({ name, workspace, steps }) {
  return el("div.card",
    el("header", el("h3", name), el("span.meta", workspace)),
    el("ol.steps", steps.map(({ id, step, title, state }) =>
      el("li", Object.assign(el("a", step), { href: `#task-${id}` }), el("span", title), badge(state)))),
    el("p.meta.part", "Steps that have not begun are not listed. After an approval, run the plan again to start them."));
}
