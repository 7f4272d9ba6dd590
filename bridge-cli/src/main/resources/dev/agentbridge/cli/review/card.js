import { doubts } from "./apply.js";
import { approvalForm, heldCall, importedRequest, refusalRow } from "./approval.js";
import { decide, reasonField, wholeRequest } from "./dialog.js";
import { badge, button, el, files, kept, loading, problem, shortId, taskLink, time } from "./elements.js";
import { api } from "./server.js";

const VERDICTS = {
  passed: "Passed",
  unverified: "Unverified, since no verify command ran",
  no_changes: "No changes",
  needs_review: "Needs review",
  needs_approval: "Needs approval",
  failed_checks: "Failed its checks",
  gave_up: "The agent gave up",
  not_finished: "Not finished",
};
const ORIGINAL_CHECKS = { passed: "It also passes with your check files", weaker: "Its check is weaker than yours", failed: "It fails with your check files" };

const isActive = (task) => task.status === "queued" || task.status === "running";
export const hasDiff = (task) => task.files > 0 && !task.discarded && !isActive(task);

/** The words for a task's state, worst first. "completed" stands only where nothing else holds the task up. */
function states(task) {
  const troubles = [
    task.held && "waiting",
    task.approval === "pending" && "needs approval",
    ...(task.unappliedFiles > 0
      ? [task.outOfScope.length > 0 && "out of scope", task.conflicts.length > 0 && "conflicts",
        task.replacedBy && (task.step && !task.rerunId ? "built on" : "replaced")]
      : []),
    task.verified === false && "verify failed",
    task.failedAtApply && "last apply failed",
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

function verdict({ verdict: name, tests, originalCheck }) {
  const counts = tests && [`${tests.ran} ${tests.ran === 1 ? "test" : "tests"} ran`, `${tests.failed} failed`, `${tests.skipped} skipped`].join(", ");
  return name && el(`p.verdict.${name}`, el("strong", VERDICTS[name]),
    [counts, tests?.failing.length > 0 && `Failing: ${tests.failing.join(", ")}`, ORIGINAL_CHECKS[originalCheck]].map((fact) => fact && el("span", fact)));
}

/** What came of the last try to apply or publish. */
export function outcome({ outcome: last }) {
  return last && (last.refused ? problem(last.message)
    : el("p.outcome", last.message, last.link && Object.assign(el("a", "Open it"), { href: last.link, target: "_blank", rel: "noreferrer" })));
}

/** The re-runs, follow-ups and steps that make one piece of work with a task, earliest first. */
export function chainOf(task, newestFirst) {
  const members = new Set([task.id]);
  for (let size = 0; size < members.size;) {
    size = members.size;
    for (const { id, retryOf, followUpOf, replacedBy } of newestFirst) {
      const linked = [id, retryOf, followUpOf, replacedBy].filter(Boolean);
      if (linked.some((each) => members.has(each))) linked.forEach((each) => members.add(each));
    }
  }
  return newestFirst.filter(({ id }) => members.has(id)).reverse().map((each) => ({
    id: each.id, title: each.title, states: states(each), kind: each.retryOf ? "Re-run" : each.followUpOf ? "Follow-up" : each.step ?? "Task",
  }));
}

function history(task, chain) {
  const earlier = task.retryOf ?? task.followUpOf;
  if (chain.length < 2) return earlier && el("p.meta.part", taskLink(`Goes on from ${shortId(earlier)}`, earlier));
  return el("div.part", el("h4", "This piece of work"), el("ol.steps.chain", chain.map(({ id, kind, title, states: words }) =>
    el("li", id === task.id ? el("strong", kind) : taskLink(kind, id), el("span", title), el("div.badges", words.map(badge))))));
}

export function card(task, chain, { isInView = false } = {}) {
  const undecided = task.unappliedFiles > 0;
  const content = [
    verdict(task),
    [task.failure, ...(undecided ? doubts(task) : []), ...task.warnings].filter(Boolean).map((warning) => el("p.warning", warning)),
    task.grants.length > 0 && el("ul.refusals", task.grants.map((grant) => el("li", el("span.kind", "granted"), el("code", grant)))),
    answer(task),
    task.verifyFailure !== null && el("div.part",
      el("h4", task.failedAtApply ? "The verify command failed at the last apply, so nothing was applied" : "What the verify command printed"),
      el("pre.quote", task.verifyFailure || "(nothing)")),
    task.refusals.length > 0 && el("div.part", el("h4", "Refused"), el("ul.refusals", task.refusals.map(refusalRow))),
    importedRequest(task),
    task.held && heldCall(task),
    task.approval === "pending" && approvalForm(task),
    isActive(task) && progress(task),
    history(task, chain),
    !task.importedRequest && kept(wholeRequest(task), task, "request"),
  ];
  const applied = task.appliedPaths.length > 0 && !task.applied
    && el("p.meta.part", `Applied, ${files(task.appliedPaths.length)}: ${task.appliedPaths.join(", ")}`);
  const count = task.files + (task.applied ? task.appliedPaths.length : 0);
  const article = el("article.card",
    el("header", el("h3", isInView ? task.title : taskLink(task.title, task.id)), el("div.badges", states(task).map(badge))),
    el("p.meta",
      [shortId(task.id), task.agent, task.workspace, time(task.createdAt), task.plan && task.step && `Step ${task.step} of plan ${task.plan}`]
        .map((fact) => fact && el("span", fact))),
    task.section === "settled" && !isInView ? kept(el("details.more", el("summary", "Details"), content), task, "details") : content,
    applied,
    !isInView && outcome(task),
    !isInView && hasDiff(task)
      && el("p.part.open", taskLink(`${undecided ? "Review" : "See"} the changes to ${files(count)}`, task.id)));
  return Object.assign(article, { id: `card-${task.id}`, tabIndex: -1, ariaLabel: task.title });
}
