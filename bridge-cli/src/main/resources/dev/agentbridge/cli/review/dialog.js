import { button, byId, checkbox, el, facts, loading, problem, say, shortId } from "./elements.js";
import { api } from "./server.js";

const NOTICE_MILLIS = 10000;
/** The status of a refusal that stays on its task's card, with its remedies. */
const ON_THE_CARD = 422;

/** The confirmation that is open, if one is. */
let current;
let noticeTimer;

export function notify(message) {
  say(byId("notice"), message);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => say(byId("notice"), ""), NOTICE_MILLIS);
}

export function wholeRequest(task) {
  return loading(el("details.part.fold", el("summary", "The whole request")),
    async () => facts((await api(`/tasks/${task.id}/texts`)).request));
}

/** A box for the owner's words, and a function that gives them as choices. */
export function reasonField(label) {
  const input = Object.assign(el("input"), { type: "text", maxLength: 1000 });
  return { row: el("label.field", label, input), choices: () => ({ reason: input.value }) };
}

/** Asks before a decision about a task is sent. "verifies" says that the decision may run the task's verify command. */
export function decide(task, action, { details, controls, choices, verifies, ...rest }) {
  const agree = checkbox(false);
  confirmation(`/tasks/${task.id}/${action}`, {
    ...rest, task, controls, about: `${shortId(task.id)} ${task.title}`,
    details: [
      details,
      verifies && task.untrustedVerify && el("label.option", agree,
        el("div", el("code", task.untrustedVerify), el("p", "Run this imported verify command here, with no sandbox."))),
      !task.importedRequest && wholeRequest(task),
    ],
    choices: () => ({ ...choices?.(), agreeToVerify: agree.checked }),
  });
}

/**
 * Asks before anything is sent. While one question is open, no other opens.
 *
 * "details" may scroll, and "controls" stay in view. "choices" gives what to send, at the moment of confirming. "outdated" takes the task
 * as it is at each refresh, and says why the question no longer stands, or gives nothing. "working" is shown while the server is busy.
 */
export function confirmation(path, { task, question, about, confirm, details, controls, choices, outdated, working = "Working…", style = "primary", done }) {
  if (current) return;
  const failure = problem("");
  const progress = Object.assign(el("p.progress"), { role: "status", hidden: true });
  const heading = Object.assign(el("h2", question), { id: "question", tabIndex: -1, autofocus: true });
  const back = button("plain", "Go back", () => dialog.close());
  // The second click of a double click may land on this button, and confirms nothing.
  const yes = button(style, confirm, (event) => event.detail < 2 && send());
  const body = el("div.body", details);
  const fixed = el("div.controls", controls);
  const dialog = el("dialog",
    el("header", heading, el("p.meta", about)),
    body,
    fixed,
    el("footer", failure, progress, el("div.actions", back, yes)));
  const state = { task, dialog, outdated, busy: false };

  // A decision that has been sent cannot be called back, so nothing may look like a way out meanwhile.
  function setBusy(busy) {
    state.busy = yes.disabled = back.disabled = body.inert = fixed.inert = busy;
    dialog.setAttribute("closedby", busy ? "none" : "closerequest");
    say(progress, busy ? `${working} This cannot be stopped here.` : "");
    heading.focus();
  }

  async function send() {
    say(failure, "");
    setBusy(true);
    try {
      notify((await api(path, choices?.() ?? {})).message);
      done?.();
      dialog.close();
    } catch (error) {
      say(failure, error.message);
      if (!dialog.open) notify(error.message);
      setBusy(false);
      if (error.status === ON_THE_CARD) dialog.close();
    }
  }

  dialog.setAttribute("aria-labelledby", heading.id);
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && state.busy) event.preventDefault();
    if (event.key === "Enter" && event.target.type === "text") yes.click();
  });
  dialog.addEventListener("cancel", (event) => state.busy && event.preventDefault());
  dialog.onclose = () => {
    dialog.remove();
    if (current === state) current = undefined;
    const card = task && byId(`card-${task.id}`);
    if (!current && card?.closest("#board") && !card.contains(document.activeElement)) card.focus();
    dispatchEvent(new Event("decided"));
  };
  current = state;
  document.body.append(dialog);
  dialog.showModal();
}

/** Closes the open confirmation, and says why, if its task has been decided elsewhere. */
export function closeIfOutdated(tasks) {
  if (!current?.task || current.busy) return;
  const now = tasks.find((task) => task.id === current.task.id);
  const reason = now ? current.outdated(now) : "the task has been removed";
  if (reason) {
    current.dialog.close();
    notify(`The question was closed, since ${reason}.`);
  }
}
