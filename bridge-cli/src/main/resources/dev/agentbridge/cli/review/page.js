import { card, planCard, plans, showEvents } from "./card.js";
import { closeIfOutdated } from "./dialog.js";
import { byId, say } from "./elements.js";
import { NoAnswer, api, takeToken } from "./server.js";

const REFRESH_MILLIS = 1000;
const FAILURES_BEFORE_ADVICE = 3;

let shown = new Map();
let shownPlans;
let failures = 0;
let visitedLink;

const linkedId = () => location.hash.match(/^#task-(\w+)$/)?.[1];

/** Redraws only the cards that have changed, and leaves the focus where it was. */
function showCards(tasks) {
  const focused = document.activeElement;
  const focusedCard = focused.closest("article");
  const wasOpen = !focused.closest("#settled");
  const next = new Map(tasks.map(({ events, ...task }) => {
    const json = JSON.stringify(task);
    const old = shown.get(task.id);
    return [task.id, old?.json === json ? old : { json, section: task.section, element: card(task) }];
  }));
  shown.forEach((old, id) => next.get(id) !== old && old.element.remove());
  shown = next;
  for (const section of document.querySelectorAll("section.tasks")) {
    const list = section.lastElementChild;
    const cards = [...shown.values()].filter((entry) => entry.section === section.id);
    cards.forEach(({ element }, i) => list.children[i] !== element && list.insertBefore(element, list.children[i] ?? null));
    section.hidden = cards.length === 0;
  }
  tasks.forEach((task) => showEvents(shown.get(task.id).element, task.events));
  if (focusedCard && document.activeElement !== focused) restoreFocus(focused, focusedCard, wasOpen);
}

/** A card that has just been settled lies far down the page, so the focus goes to the first that is left open. */
function restoreFocus(control, article, wasOpen) {
  const now = byId(article.id);
  if (!now || (wasOpen && now.closest("#settled"))) document.querySelector("article")?.focus();
  else (byId(control.id) ?? now).focus({ preventScroll: true });
}

function showPlans(tasks) {
  const open = plans(tasks);
  if (JSON.stringify(open) === shownPlans) return;
  shownPlans = JSON.stringify(open);
  byId("plans").lastElementChild.replaceChildren(...open.map(planCard));
  byId("plans").hidden = open.length === 0;
}

/** Goes to the task that a link names, which may have been too old to be on the page before. */
function visitLink(id) {
  if (id === visitedLink) return;
  visitedLink = id;
  const article = id && byId(`task-${id}`);
  article?.querySelector?.(".more")?.setAttribute("open", "");
  article?.focus?.();
}

function showCount(text, pending) {
  if (byId("count").textContent !== text) byId("count").textContent = text;
  byId("count").classList.toggle("some", pending > 0);
  document.title = `${pending > 0 ? `(${pending}) ` : ""}Agent Bridge`;
}

async function refresh() {
  takeToken();
  try {
    const linked = linkedId();
    const tasks = await api(linked ? `/tasks?linked=${linked}` : "/tasks");
    const pending = tasks.filter((task) => task.section === "pending").length;
    showCards(tasks);
    showPlans(tasks);
    closeIfOutdated(tasks);
    visitLink(linked);
    showCount(`${pending} pending`, pending);
    byId("empty").hidden = tasks.some((task) => task.section !== "settled");
    say(byId("problem"), linked && !shown.has(linked) ? `There is no task ${linked}. It may have been pruned.` : "");
    failures = 0;
  } catch (error) {
    if (!(error instanceof NoAnswer)) {
      say(byId("problem"), error.message);
    } else if (++failures >= FAILURES_BEFORE_ADVICE) {
      say(byId("problem"), "The review server does not answer. If it has stopped, start it again and open its new address.");
    }
    showCount("Not connected", 0);
  }
  setTimeout(refresh, REFRESH_MILLIS);
}

refresh();
