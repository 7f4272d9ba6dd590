import { clearBoard, showBoard } from "./board.js";
import { closeIfOutdated } from "./dialog.js";
import { byId, el, say } from "./elements.js";
import { leavePlace, returnToPlace } from "./place.js";
import { NoAnswer, api, takeToken } from "./server.js";
import { closeView, showView } from "./view.js";

const REFRESH_MILLIS = 1000;
const FAILURES_BEFORE_ADVICE = 3;
const SECTIONS = { pending: "Decide", running: "Under way", plans: "Plans", changes: "Review" };

let failures = 0;
let shownHash;
let latestRefresh = 0;
let timer;

const linkedId = () => location.hash.match(/^#task-(\w+)$/)?.[1];

function showCount(text, pending) {
  if (byId("count").textContent !== text) byId("count").textContent = text;
  byId("count").classList.toggle("some", pending > 0);
  document.title = `${pending > 0 ? `(${pending}) ` : ""}Agent Bridge`;
}

function showSections(tasks, plans) {
  const links = Object.entries(SECTIONS).flatMap(([id, name]) => {
    const count = id === "plans" ? plans.length : tasks.filter((task) => task.section === id).length;
    return count > 0 ? Object.assign(el("a", `${name} ${count}`), { href: `#${id}` }) : [];
  });
  if (byId("sections").textContent !== links.map((link) => link.textContent).join("")) byId("sections").replaceChildren(...links);
}

function show(tasks, plans, linked) {
  const task = tasks.find(({ id }) => id === linked);
  const pending = tasks.filter(({ section }) => section === "pending").length;
  const arrived = shownHash !== location.hash;
  const section = shownHash !== undefined && location.hash.slice(1) in SECTIONS && byId(location.hash.slice(1));
  shownHash = location.hash;
  if (arrived) leavePlace();
  showSections(tasks, plans);
  showCount(`${pending} pending`, pending);
  say(byId("problem"), linked && !task ? `There is no task ${linked}. It may have been pruned.` : "");
  if (task) {
    clearBoard();
    showView(task, tasks);
  } else {
    closeView();
    showBoard(tasks, plans);
    if (arrived) returnToPlace("board");
    if (arrived && section) section.scrollIntoView();
  }
  closeIfOutdated(tasks);
}

async function refresh() {
  const own = ++latestRefresh;
  clearTimeout(timer);
  takeToken();
  try {
    const linked = linkedId();
    const [tasks, plans] = await Promise.all([api(linked ? `/tasks?linked=${linked}` : "/tasks"), api("/plans")]);
    if (own === latestRefresh) show(tasks, plans, linked);
    failures = 0;
  } catch (error) {
    if (!(error instanceof NoAnswer)) {
      say(byId("problem"), error.message);
    } else if (++failures >= FAILURES_BEFORE_ADVICE) {
      say(byId("problem"), "The review server does not answer. If it has stopped, start it again and open its new address.");
    }
    showCount("Not connected", 0);
  }
  if (own === latestRefresh) timer = setTimeout(refresh, REFRESH_MILLIS);
}

// What stays in view lies below the top bar, whose height depends on the window and on any problem.
new ResizeObserver(() => document.documentElement.style.setProperty("--top", `${byId("top").offsetHeight}px`)).observe(byId("top"));
addEventListener("hashchange", refresh);
addEventListener("decided", refresh);
refresh();
