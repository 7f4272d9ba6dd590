const REFRESH_MILLIS = 1000;
const REASONS = { suspected: "suspected", denied_by_rule: "denied by your rule", declined: "declined" };
const TONES = {
  completed: "good", applied: "good", verified: "good",
  failed: "bad", timeout: "bad", "verify failed": "bad", wide: "bad", "denied by your rule": "bad",
  waiting: "warn", suspected: "warn", imported: "warn",
};

const byId = (id) => document.getElementById(id);
const shortId = (id) => id.slice(0, 8);
const time = (instant) => new Date(instant).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const files = (count) => (count === 1 ? "1 file" : `${count} files`);

/** Makes an element from "tag.class". Strings become text nodes, so nothing that an agent wrote is ever markup. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const badge = (text) => text && el(`span.badge.${TONES[text] ?? "plain"}`, text);
const button = (style, text, onclick) => Object.assign(el(`button.${style}`, text), { type: "button", onclick });
const checkbox = (checked) => Object.assign(el("input"), { type: "checkbox", checked });
const link = (text, id) => id && Object.assign(el("a", `${text} ${shortId(id)}`), { href: `#task-${id}` });

// The server

/** Moves the token from the address bar to this tab's own storage, where it outlives a reload. */
function takeToken() {
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem("token", location.hash.slice("#token=".length));
    history.replaceState(null, "", "/");
  }
}

async function api(path, choices) {
  const response = await fetch(`/api/tasks${path}`, {
    method: choices ? "POST" : "GET",
    headers: { Authorization: `Bearer ${sessionStorage.getItem("token")}` },
    body: choices && JSON.stringify(choices),
  }).catch(() => {
    throw new Error("The review server does not answer. Start it again, and open its new address.");
  });
  const json = await response.json();
  if (!response.ok) throw new Error(json.message);
  return json;
}

// Decisions

let noticeTimer;

function notify(message) {
  Object.assign(byId("notice"), { textContent: message, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").hidden = true), 6000);
}

/** Asks first. The dialog keeps the task as it was shown, whatever happens to its card meanwhile. */
function decide(task, action, { question, details, choices = {}, style = "primary", verifies = false }) {
  const agree = checkbox(false);
  const problem = Object.assign(el("p.problem"), { hidden: true, role: "alert" });
  const cancel = Object.assign(button("plain", "Cancel", () => dialog.close()), { autofocus: true });
  const confirm = button(style, action[0].toUpperCase() + action.slice(1), async () => {
    confirm.disabled = cancel.disabled = true;
    try {
      notify((await api(`/${task.id}/${action}`, { ...choices, agreeToVerify: agree.checked })).message);
      dialog.close();
    } catch (error) {
      Object.assign(problem, { textContent: error.message, hidden: false });
      if (!dialog.open) notify(error.message);
    }
    confirm.disabled = cancel.disabled = false;
  });
  const dialog = el("dialog",
    el("h2", question),
    el("p.meta", task.title),
    details,
    verifies && task.untrustedVerify && el("label.option", agree,
      el("div", el("code", task.untrustedVerify), el("p", "Run this imported verify command here, with no sandbox."))),
    problem,
    el("div.actions", cancel, confirm));
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}

// The parts of a card

function refusalRow({ action, target, reason }) {
  return el("li", el("span.kind", action), el("code", target || "(not named)"), badge(REASONS[reason]));
}

function optionText({ label, wide, exposes }, ...more) {
  return el("div", el("code", label), wide && badge("wide"), el("p", exposes), more);
}

function importedRequest({ importedRequest: request }) {
  return request && el("div.imported",
    el("h4", "This request came from another machine. A re-run is given all of it."),
    el("dl", Object.entries(request).flatMap(([name, text]) => (text ? [el("dt", name), el("dd", text)] : []))));
}

function heldCall(task) {
  const { held } = task;
  const shown = () => [
    el("ul.refusals", refusalRow(held.call)),
    held.detail !== held.call.target && el("pre.quote.whole", held.detail),
  ];
  const answer = (action, question, ...more) => () =>
    decide(task, action, { question, details: [...shown(), ...more], choices: { requestId: held.id } });
  return el("div.part",
    el("h4", "The agent is waiting for an answer"),
    shown(),
    el("div.actions",
      button("primary", "Allow once…", answer("allow", "Allow this one call?", el("div.option", optionText(held)))),
      button("plain", "Decline…", answer("decline", "Decline this call?")),
      held.wide && badge("wide"),
      el("span.meta", `Expires ${time(held.expiresAt)}`)));
}

/** One option's row, and a function that gives the option as it would be granted, if it is picked. */
function optionRow(option) {
  const box = checkbox(option.picked);
  const directory = option.needsDirectory && Object.assign(el("input"), {
    type: "text", placeholder: "/absolute/path", ariaLabel: "Directory", spellcheck: false,
    required: option.picked, oninput: () => (box.checked = directory.required = true),
  });
  box.onchange = () => directory && (directory.required = box.checked);
  const value = () => (directory ? directory.value : "");
  return {
    row: el("label.option", box, optionText(option, directory)),
    picked: () => box.checked && { ...option, grant: option.grant + value(), label: option.label + value() },
  };
}

function approvalForm(task) {
  const options = task.options.map(optionRow);
  const picked = () => options.map((option) => option.picked()).filter(Boolean);
  const approve = button("primary", "Approve…", () => form.reportValidity() && decide(task, "approve", {
    question: "Re-run with these grants, for one run?",
    details: [importedRequest(task), ...picked().map((option) => el("div.option", optionText(option)))],
    choices: { grants: picked().map((option) => option.grant) },
    verifies: true,
  }));
  const dismiss = button("plain", "Dismiss…", () => decide(task, "dismiss", {
    question: "Set these refusals aside?",
    details: el("p", "Nothing is granted, and the task can no longer be approved. Its changes stay."),
  }));
  const form = el("form.part",
    el("h4", options.length ? "Grant for one run, narrowest first" : "No grant can help here"),
    options.map((option) => option.row),
    el("div.actions", options.length > 0 && approve, dismiss));
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => (approve.disabled = picked().length === 0);
  form.oninput();
  return form;
}

function fileDiff(file, open) {
  const lineStyle = (line) => ({ "+": "added", "-": "removed", "@": "hunk" })[line[0]] ?? "same";
  const details = el("details.file", el("summary",
    el("code", file.path), el("span.meta", [file.kind, file.notes].filter(Boolean).join(", ")),
    el("span.plus", `+${file.added}`), el("span.minus", `−${file.removed}`)));
  details.addEventListener("toggle", () => {
    const lines = el("pre");
    for (const line of file.hunks.split("\n").filter(Boolean)) lines.append(el(`span.${lineStyle(line)}`, line));
    details.append(lines);
  }, { once: true });
  details.open = open;
  return details;
}

/** The buttons come with the diff, so that nothing is applied unseen. */
function changes(task) {
  const amount = files(task.unappliedFiles);
  const actions = el("div.actions",
    button("primary", "Apply…", () => decide(task, "apply", {
      question: `Apply the changes to ${amount}?`,
      details: el("p", "They become uncommitted edits in ", el("code", task.workspace), "."),
      verifies: true,
    })),
    button("danger", "Discard…", () => decide(task, "discard", {
      question: `Discard the changes to ${amount}?`,
      details: el("p", "This cannot be undone."),
      style: "danger",
    })));
  const details = el("details.part.changes", el("summary", `Review the changes to ${amount}`));
  details.addEventListener("toggle", async () => {
    try {
      const diff = await api(`/${task.id}/diff`);
      details.append(el("div", diff.map((file, i) => fileDiff(file, i < 10 && file.added + file.removed < 500))), actions);
      const edits = await api(`/${task.id}/edits`);
      if (edits.length) {
        actions.before(el("p.warning", `These later edits in the worktree are not among the changes: ${edits.join(", ")}`));
      }
    } catch (error) {
      details.append(el("p.problem", error.message));
    }
  }, { once: true });
  return details;
}

function card(task) {
  const open = task.section !== "settled";
  const states = [
    task.importedRequest && "imported",
    task.held ? "waiting" : task.status,
    task.verified !== null && (task.verified ? "verified" : "verify failed"),
    { rerun: "approved", dismissed: "dismissed" }[task.approval],
    task.applied && "applied",
    task.discarded && "discarded",
  ];
  const warnings = [
    task.outOfScope.length > 0 && `Changed outside its scope: ${task.outOfScope.join(", ")}`,
    ...task.warnings,
  ];
  const article = el("article.card",
    el("header", el("h3", task.title), el("div.badges", states.map(badge))),
    el("p.meta",
      [shortId(task.id), task.agent, task.workspace, time(task.createdAt)].map((fact) => el("span", fact)),
      link("Re-run as", task.rerunId),
      link("Re-run of", task.retryOf)),
    task.grants.length > 0 && el("ul.refusals",
      task.grants.map((grant) => el("li", el("span.kind", "granted"), el("code", grant)))),
    task.failure && el("p.warning", task.failure),
    open && warnings.filter(Boolean).map((warning) => el("p.warning", warning)),
    open && task.response && el("pre.quote", task.response),
    open && task.verifyFailure && el("div.part", el("h4", "The verify command failed"), el("pre.quote", task.verifyFailure)),
    task.refusals.length > 0 && el("div.part", el("h4", "Refused"), el("ul.refusals", task.refusals.map(refusalRow))),
    open && importedRequest(task),
    task.held && heldCall(task),
    task.approval === "pending" && approvalForm(task),
    task.unappliedFiles > 0 && changes(task));
  article.id = `task-${task.id}`;
  return article;
}

// The page

let shown = new Map();

/** Redraws only the cards that have changed, so that choices and open diffs stay as the owner left them. */
function render(tasks) {
  const next = new Map(tasks.map((task) => {
    const json = JSON.stringify(task);
    const old = shown.get(task.id);
    return [task.id, old?.json === json ? old : { json, section: task.section, element: card(task) }];
  }));
  shown.forEach((old, id) => next.get(id) !== old && old.element.remove());
  shown = next;
  for (const section of document.querySelectorAll("main > section")) {
    const list = section.lastElementChild;
    const cards = [...shown.values()].filter((entry) => entry.section === section.id);
    cards.forEach(({ element }, i) => list.children[i] !== element && list.insertBefore(element, list.children[i]));
    section.hidden = cards.length === 0;
  }
  const pending = tasks.filter((task) => task.section === "pending").length;
  showCount(`${pending} pending`, pending);
  byId("empty").hidden = tasks.some((task) => task.section !== "settled");
}

function showCount(text, pending) {
  if (byId("count").textContent !== text) byId("count").textContent = text;
  byId("count").classList.toggle("some", pending > 0);
  document.title = `${pending > 0 ? `(${pending}) ` : ""}Agent Bridge`;
}

async function refresh() {
  takeToken();
  try {
    render(await api(""));
    byId("problem").hidden = true;
  } catch (error) {
    Object.assign(byId("problem"), { textContent: error.message, hidden: false });
    showCount("Not connected", 0);
  }
  setTimeout(refresh, REFRESH_MILLIS);
}

refresh();
