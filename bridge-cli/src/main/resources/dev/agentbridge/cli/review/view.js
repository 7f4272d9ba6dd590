import { acceptButton, amendButton, apply, discard, doubts, laterEdits } from "./apply.js";
import { card, chainOf, hasDiff, outcome, showEvents } from "./card.js";
import { notify } from "./dialog.js";
import { blocksOf, forgetBlocks, parse } from "./diff.js";
import { badge, button, byId, checkbox, el, files, kept, problem, recall, remember, setKept } from "./elements.js";
import { askForChanges, commenting, commentsOn, followLines } from "./followup.js";
import { holdPlace, returnToPlace } from "./place.js";
import { searchBox } from "./search.js";
import { api } from "./server.js";

/** The open view: its task, its diff once that has loaded, and the elements that are redrawn when either changes. */
let view;

const isUndecided = (task) => task.unappliedFiles > 0;
const ticked = () => view.diff.files.filter((file) => file.tick?.checked);

export function closeView() {
  view = undefined;
  forgetBlocks();
  byId("view").replaceChildren();
  byId("view").hidden = true;
}

export function showView({ events, ...task }, tasks) {
  if (view?.task.id !== task.id) {
    closeView();
    view = { summary: el("div.summary"), edits: el("div"), changes: el("div"), decisions: el("footer.decisions") };
    byId("view").append(view.summary, view.edits, view.changes, view.decisions);
    byId("view").hidden = false;
  }
  const chain = chainOf(task, tasks);
  const json = JSON.stringify([task, chain]);
  const changes = JSON.stringify([task.changesId, hasDiff(task), task.applied, isUndecided(task)]);
  view.task = task;
  if (view.shownChanges !== changes) {
    view.shownChanges = changes;
    load(view);
  }
  if (view.json !== json) {
    const focused = view.summary.contains(document.activeElement) && document.activeElement.id;
    view.json = json;
    view.summary.replaceChildren(card(task, chain, { isInView: true }));
    if (focused) byId(focused)?.focus({ preventScroll: true });
    showConcerns();
    showDecisions();
  }
  showEvents(view.summary, events);
}

async function load(own) {
  const { task, shownChanges } = own;
  const isLatest = () => view === own && own.shownChanges === shownChanges;
  try {
    const diff = hasDiff(task) ? await api(`/tasks/${task.id}/diff`) : undefined;
    if (!isLatest()) return;
    diff?.files.sort((one, other) => one.applied - other.applied || other.isCheck - one.isCheck);
    diff?.files.forEach((file) => (file.lines = parse(file.hunks)));
    if (diff) followLines(task, diff.files);
    own.diff = diff;
    showChanges();
    showEdits(own);
  } catch (error) {
    if (!isLatest()) return;
    own.diff = undefined;
    own.changes.replaceChildren(problem(`The changes could not be loaded. ${error.message}`), el("div.actions", button("plain", "Try again", () => load(own))));
    showDecisions();
  }
}

/** The owner may edit the worktree at any time, and comes back to this window afterwards. */
async function showEdits(own) {
  const edits = isUndecided(own.task) ? await api(`/tasks/${own.task.id}/edits`).catch(() => []) : [];
  own.edits.replaceChildren(...(edits.length > 0 ? [el("div.warning.concern", laterEdits(edits), amendButton(own.task, edits))] : []));
}

function showChanges() {
  const { task, diff } = view;
  holdPlace();
  forgetBlocks();
  const sections = diff?.files.map(fileSection);
  view.changes.replaceChildren(...(diff ? [toolbar(), el("div.reader", fileList(), el("div.files", sections))] : []));
  showConcerns();
  showDecisions();
  returnToPlace(task.id);
}

function toolbar() {
  const { diff } = view;
  const sum = (name) => diff.files.reduce((total, file) => total + file[name], 0);
  const split = Object.assign(checkbox(recall("split") ?? false), { id: "split" });
  split.oninput = () => {
    remember("split", split.checked);
    showChanges();
    byId("split").focus({ preventScroll: true });
  };
  const bar = el("div.toolbar",
    el("strong", files(diff.files.length)), el("span.plus", `+${sum("added")}`), el("span.minus", `−${sum("removed")}`),
    searchBox(diff.files, (file) => file.element.classList.remove("folded")),
    el("label", split, "Side by side"),
    el("span.meta.keys", "j and k: next and previous file, v: viewed"));
  new ResizeObserver(() => byId("view").style.setProperty("--toolbar", `${bar.offsetHeight}px`)).observe(bar);
  return bar;
}

function fileList() {
  return Object.assign(el("nav.file-list", view.diff.files.map((file) => {
    const cut = file.path.lastIndexOf("/") + 1;
    file.entry = button("entry", [el("span", file.path.slice(cut)), file.isCheck && badge("check"), el("small", file.path.slice(0, cut))], () => goTo(file));
    file.entry.classList.toggle("viewed", file.viewed.checked);
    return file.entry;
  })), { ariaLabel: "Files" });
}

function fileSection(file) {
  const { task } = view;
  const isOpen = isUndecided(task) && !file.applied;
  const isStray = task.outOfScope.includes(file.path);
  file.tick = isOpen && kept(Object.assign(checkbox(!isStray), { ariaLabel: `Apply ${file.path}`, title: "Apply this file", oninput: showDecisions }), task, `apply/${file.path}`);
  // A file that has been amended is no longer viewed.
  file.viewed = kept(checkbox(false), task, `viewed/${file.path}/${file.content}`);
  file.concerns = el("div");
  file.element = el("section.file",
    Object.assign(el("header", file.tick, el("code", file.path),
      file.isCheck && badge("check"), isStray && badge("out of scope"), file.applied && badge("applied"),
      el("span.meta", [file.kind, file.notes].filter(Boolean).join(", ")), el("span.plus", `+${file.added}`), el("span.minus", `−${file.removed}`),
      el("label", file.viewed, "Viewed")), { tabIndex: -1 }),
    file.concerns,
    blocksOf(file, { isSplit: recall("split"), ...(isOpen ? commenting(task, file) : { notes: () => [] }) }));
  // The id outlives an apply, so that the owner's place does.
  file.element.id = `file/${file.path}`;
  file.element.style.setProperty("--lines", file.lines.length);
  file.element.classList.toggle("folded", file.viewed.checked);
  file.viewed.oninput = () => {
    file.element.classList.toggle("folded", file.viewed.checked);
    file.entry.classList.toggle("viewed", file.viewed.checked);
    file.element.scrollIntoView({ block: "nearest" });
  };
  return file.element;
}

/** Each concern stands above the diff of the files that caused it. */
function showConcerns() {
  const { task, diff } = view;
  diff?.files.forEach((file) => file.concerns.replaceChildren(...task.concerns
    .filter(({ paths }) => !file.applied && paths.includes(file.path))
    .map((concern) => el("div.warning.concern", `${concern.message}.`, concern.accepted ? badge("accepted") : acceptButton(task, diff, concern)))));
}

/** The buttons come with the diff, so that nothing is applied unseen. */
function showDecisions() {
  const { task, diff } = view;
  const comments = Object.keys(commentsOn(task)).length;
  const canApply = diff && isUndecided(task) && task.status === "completed";
  const focused = view.decisions.contains(document.activeElement) && document.activeElement.textContent;
  const tickAll = (on) => diff.files.forEach(({ tick }) => tick && tick.checked !== on && setKept(tick, "checked", on));
  const count = canApply && ticked().length;
  view.decisions.replaceChildren(...[
    task.outcome && el("div", outcome(task), canApply && task.outcome.refused && el("div.actions", remedies(task))),
    isUndecided(task) && el("div.actions",
      canApply && Object.assign(button(doubts(task).length ? "plain" : "primary", "Apply…", () => apply(view.task, diff, ticked())), { disabled: count === 0 }),
      button("plain", `Ask for changes${comments > 0 ? ` (${comments})` : ""}…`, () => askForChanges(view.task)),
      button("danger", "Discard…", () => discard(view.task).catch((error) => notify(error.message))),
      canApply && task.unappliedFiles + task.appliedPaths.length > 1 && [
        el("span.meta", `${count} of ${files(task.unappliedFiles)} ticked`),
        button("plain", count < task.unappliedFiles ? "Tick all" : "Untick all", () => tickAll(count < task.unappliedFiles)),
      ]),
  ].filter(Boolean));
  [...view.decisions.querySelectorAll("button")].find((each) => each.textContent === focused)?.focus({ preventScroll: true });
}

/** A control for each piece of advice in a refusal. */
function remedies({ outcome: { remedies: advised, kinds, excludable } }) {
  const again = (preset) => () => (ticked().length > 0 ? apply(view.task, view.diff, ticked(), preset) : notify("Tick at least one file."));
  const untick = () => view.diff.files.forEach(({ tick, path }) => tick && excludable.includes(path) && setKept(tick, "checked", false));
  return [
    advised.includes("merge_onto_head") && button("plain", "Merge onto my latest commit…", () => askForChanges(view.task, { merging: true })),
    advised.includes("follow_up") && button("plain", "Have the agent mend it…", () => askForChanges(view.task)),
    advised.includes("exclude_paths") && button("plain", "Untick those files", untick),
    advised.includes("skip_hooks") && button("plain", "Commit without the hooks…", again({ target: "commit", skipHooks: true })),
    advised.includes("give_verify") && button("plain", "Agree to its verify command…", again()),
    advised.some((remedy) => remedy.startsWith("accept_")) && button("plain", "Accept the concern…", again()),
    kinds.some((kind) => ["uncommitted", "branch", "unsafe_path"].includes(kind)) && button("plain", "Use another branch…", again({ target: "branch" })),
  ];
}

function goTo(file) {
  file.element.scrollIntoView();
  file.element.firstElementChild.focus({ preventScroll: true });
}

/** The file whose name has the focus and is in sight, or else the first that is in sight. None above the first file. */
function currentIndex() {
  const { files: all } = view.diff;
  const toolbarBox = document.querySelector(".toolbar").getBoundingClientRect();
  const edge = toolbarBox.bottom + 1;
  const isInSight = ({ element }) => element.getBoundingClientRect().bottom > edge && element.getBoundingClientRect().top < innerHeight;
  const focused = all.findIndex((file) => file.element.contains(document.activeElement) && isInSight(file));
  return focused >= 0 ? focused : toolbarBox.top > byId("top").offsetHeight + 1 ? -1 : all.findIndex(isInSight);
}

addEventListener("focus", () => view && showEdits(view));
addEventListener("commented", () => view && showDecisions());
addEventListener("keydown", (event) => {
  const isTyping = event.target.closest?.("dialog, textarea, select, input:not([type=checkbox])");
  if (!view?.diff || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const fileAt = (step) => view.diff.files[Math.max(0, Math.min(view.diff.files.length - 1, currentIndex() + step))];
  const action = { j: () => goTo(fileAt(1)), k: () => goTo(fileAt(-1)), v: () => fileAt(0).viewed.click(), "/": () => byId("search").focus() }[event.key];
  if (action) event.preventDefault();
  action?.();
});
