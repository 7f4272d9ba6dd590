const TONES = {
  good: ["completed", "applied", "verified", "done", "passed", "accepted"],
  warn: ["waiting", "needs approval", "needs review", "suspected", "imported", "replaced", "partly applied", "blocked", "check", "unverified"],
  bad: ["failed", "timeout", "verify failed", "not proved", "out of scope", "conflicts", "wide", "denied by your rule", "last apply failed"],
};

export const byId = (id) => document.getElementById(id);
export const shortId = (id) => id.slice(0, 8);
export const time = (instant) => new Date(instant).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const files = (count) => (count === 1 ? "1 file" : `${count} files`);

/** Makes an element from "tag.class". Strings become text nodes, so nothing that an agent wrote is ever markup. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export const badge = (text) => text && el(`span.badge.${Object.keys(TONES).find((tone) => TONES[tone].includes(text)) ?? "plain"}`, text);
export const button = (style, text, onclick) => Object.assign(el(`button.${style}`, text), { type: "button", onclick });
export const checkbox = (checked) => Object.assign(el("input"), { type: "checkbox", checked });
export const taskLink = (text, id) => Object.assign(el("a", text), { href: `#task-${id}` });
export const problem = (message) => Object.assign(el("p.problem", message), { role: "alert", hidden: !message });
export const say = (element, message) => Object.assign(element, { textContent: message, hidden: !message });
export const facts = (textByName) =>
  el("dl", Object.entries(textByName).map(([name, text]) => text && [el("dt", name), el("dd", text)]));

export const recall = (key) => JSON.parse(localStorage.getItem(key));
export const remember = (key, value) => localStorage.setItem(key, JSON.stringify(value));

/** Has a control keep what the owner has ticked, typed or opened through a redraw or a reload. The name is unique in its task. */
export function kept(element, task, name) {
  const [property, event] = { DETAILS: ["open", "toggle"], SELECT: ["value", "change"] }[element.tagName]
    ?? [element.type === "checkbox" ? "checked" : "value", "input"];
  element.id = `${task.id}/${name}`;
  if (recall(element.id) !== null) element[property] = recall(element.id);
  element.addEventListener(event, () => remember(element.id, element[property]));
  return element;
}

export function setKept(element, property, value) {
  element[property] = value;
  element.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Has a folded part load its content each time that it is opened, and offer another try if that fails. */
export function loading(details, load) {
  const content = el("div");
  const fill = async () => {
    content.replaceChildren(el("p.meta", "Loading…"));
    try {
      content.replaceChildren(el("div", await load()));
    } catch (error) {
      content.replaceChildren(problem(`This could not be loaded. ${error.message}`), el("div.actions", button("plain", "Try again", fill)));
    }
  };
  details.append(content);
  details.addEventListener("toggle", () => details.open && fill());
  return details;
}
