import { card, chainOf, showEvents } from "./card.js";
import { byId } from "./elements.js";
import { planCard } from "./plans.js";

let shown = new Map();
let shownPlans;

/** A task that a later one on the page has replaced is part of that one's card. */
const standsAlone = (task, tasks) => task.section !== "settled" || !tasks.some(({ id }) => id === task.replacedBy);

export function clearBoard() {
  shown.forEach(({ element }) => element.remove());
  shown.clear();
  byId("board").hidden = true;
}

/** Redraws only the cards that have changed, and leaves the focus where it was. */
export function showBoard(tasks, plans) {
  const focused = document.activeElement;
  const before = [...shown.values()].find(({ element }) => element.contains(focused));
  const own = tasks.filter((task) => standsAlone(task, tasks));
  const next = new Map(own.map(({ events, ...task }) => {
    const chain = chainOf(task, tasks);
    const json = JSON.stringify([task, chain]);
    const old = shown.get(task.id);
    return [task.id, old?.json === json ? old : { json, task, element: card(task, chain) }];
  }));
  shown.forEach((old, id) => next.get(id) !== old && old.element.remove());
  shown = next;
  for (const section of document.querySelectorAll("section.tasks")) {
    const list = section.lastElementChild;
    const cards = [...shown.values()].filter(({ task }) => task.section === section.id);
    cards.forEach(({ element }, i) => list.children[i] !== element && list.insertBefore(element, list.children[i] ?? null));
    section.hidden = cards.length === 0;
  }
  own.forEach((task) => showEvents(shown.get(task.id).element, task.events));
  showPlans(plans);
  byId("empty").hidden = plans.length > 0 || tasks.some((task) => task.section !== "settled");
  byId("board").hidden = false;
  if (before && document.activeElement !== focused) restoreFocus(focused, before.task, tasks);
}

/**
 * The focus follows its task to another section, or to the task that replaces it. One that has just been settled lies far down the
 * page, so the focus then goes to the first that is left open.
 */
function restoreFocus(control, before, tasks) {
  const now = shown.get(before.id) ?? shown.get(tasks.find(({ id }) => id === before.id)?.replacedBy);
  if (!now || (before.section !== "settled" && now.task.section === "settled")) document.querySelector("article")?.focus();
  else (byId(control.id) ?? now.element).focus({ preventScroll: now.task.id === before.id && now.task.section === before.section });
}

function showPlans(plans) {
  if (JSON.stringify(plans) === shownPlans) return;
  shownPlans = JSON.stringify(plans);
  byId("plans").lastElementChild.replaceChildren(...plans.map(planCard));
  byId("plans").hidden = plans.length === 0;
}
