import { decide, reasonField } from "./dialog.js";
import { badge, button, checkbox, el, facts, kept, problem, say, setKept, time } from "./elements.js";
import { api } from "./server.js";

const REASONS = { suspected: "suspected", denied_by_rule: "denied by your rule", declined: "declined" };

export function refusalRow({ action, target, reason }) {
  return el("li", el("span.kind", action), el("code", target || "(not named)"), badge(REASONS[reason]));
}

export function importedRequest({ importedRequest: request }) {
  return request && el("div.imported", el("h4", "This request came from another machine. A re-run is given all of it."), facts(request));
}

function optionText({ label, wide, exposes }, ...more) {
  return el("div", el("code", label), wide && badge("wide"), el("p", exposes), more);
}

export function heldCall(task) {
  const { held } = task;
  const shown = () => [
    el("ul.refusals", refusalRow(held.call)),
    held.detail !== held.call.target && el("pre.quote.whole", held.detail),
  ];
  // The sandbox asks about a host once for the whole run, and its proxy cannot pass words on to the agent.
  const isHost = held.call.action === "host";
  const outdated = (now) => now.held?.id !== held.id && "that request was answered elsewhere, or has expired";
  const allow = (scope, style, text, question, explain) => held.scopes.includes(scope) && button(style, text, () =>
    decide(task, "allow", {
      question, outdated, confirm: "Allow", details: [shown(), explain()], choices: () => ({ requestId: held.id, scope }),
    }));
  const decline = () => {
    const reason = reasonField(isHost ? "A note for the decision log (optional)" : "Tell the agent why, or what to do instead (optional)");
    decide(task, "decline", {
      question: "Decline this call?", outdated, confirm: "Decline",
      details: [shown(), reason.row], choices: () => ({ requestId: held.id, ...reason.choices() }),
    });
  };
  return el("div.part",
    el("h4", "The agent is waiting for an answer"),
    shown(),
    el("div.actions",
      (!isHost || !held.scopes.includes("run")) && allow("once", held.wide ? "plain" : "primary", "Allow once…", "Allow this one call?", () => el("div.option", optionText(held))),
      allow("run", isHost ? "primary" : "plain", "Allow for this run…", "Allow this for the whole run?",
        () => el("p", `The task may ${isHost ? "connect to this host, on any port," : "make exactly this call again"} until it ends.`)),
      allow("always", "plain", "Always in this repository…", "Allow this always in this repository?",
        () => [el("p", "These rules are kept, and each one also holds alone:"), held.rules.map((rule) => el("div.option", el("code", rule)))]),
      button("plain", "Decline…", decline),
      held.wide && badge("wide"),
      el("span.meta", `Expires ${time(held.expiresAt)}`)));
}

function optionRow(task, option) {
  const box = kept(checkbox(option.picked), task, `option/${option.grant}`);
  const directory = option.needsDirectory && kept(Object.assign(el("input"), {
    type: "text", placeholder: "/absolute/path", ariaLabel: "Directory", spellcheck: false, oninput: () => setKept(box, "checked", true),
  }), task, "directory");
  return { option, box, directory, row: el("label.option", box, optionText(option, directory)) };
}

/** An option as it would be granted. For a typed directory that is its real path. */
async function granted({ option, directory }) {
  if (!directory) return option;
  const real = await api(`/directory?path=${encodeURIComponent(directory.value)}`);
  return { ...option, grant: option.grant + real.path, label: option.label + real.label };
}

export function approvalForm(task) {
  const rows = task.options.map((option) => optionRow(task, option));
  const ticked = () => rows.filter((row) => row.box.checked);
  const outdated = (now) => now.approval !== "pending" && `the task was ${now.rerunId ? "approved" : "dismissed"} elsewhere`;
  const remember = kept(checkbox(false), task, "remember");
  const goOn = kept(checkbox(false), task, "continue");
  const failure = problem("");
  const approve = el("button.primary", "Approve…");
  const dismiss = button("plain", "Dismiss…", () => {
    const reason = reasonField("A note for the decision log (optional)");
    decide(task, "dismiss", {
      question: "Set these refusals aside?", outdated, confirm: "Dismiss", choices: reason.choices,
      details: [el("p", "Nothing is granted, and the task can no longer be approved. Its changes stay."), reason.row],
    });
  });
  const form = el("form.part",
    el("h4", rows.length ? "What to grant, narrowest first" : "No grant can help here"),
    rows.map((row) => row.row),
    rows.length > 0 && el("div.extras",
      task.options.some((option) => option.canRemember) && el("label", remember, "Always in this repository"),
      task.unappliedFiles > 0 && el("label", goOn, "Go on from these changes")),
    failure,
    el("div.actions", rows.length > 0 && approve, dismiss));

  form.oninput = () => {
    approve.disabled = ticked().length === 0;
    remember.disabled = !ticked().every(({ option }) => option.canRemember);
    if (remember.disabled) remember.checked = false;
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    say(failure, "");
    const choices = { remember: remember.checked, continue: goOn.checked };
    try {
      const options = await Promise.all(ticked().map(granted));
      const grants = options.map((option) => option.grant);
      await api(`/tasks/${task.id}/check`, { ...choices, grants });
      decide(task, "approve", {
        question: choices.remember ? "Re-run, and allow this always in this repository?" : "Re-run with these grants, for one run?",
        outdated, confirm: "Approve", verifies: true,
        details: [
          options.map((option) => el("div.option", optionText(option))),
          choices.remember && el("p", "Each is kept as a rule. Each part of a compound command is then also allowed alone."),
          el("p", choices.continue ? "The re-run starts from this task's changes."
            : "The agent starts afresh, from the same request. If only the verify command was refused, just that runs again."),
          importedRequest(task),
        ],
        choices: () => ({ ...choices, grants }),
      });
    } catch (error) {
      say(failure, error.message);
    }
  };
  form.oninput();
  return form;
}
