import { confirmation } from "./dialog.js";
import { badge, button, el, problem, taskLink } from "./elements.js";

export function planCard({ id, name, workspace, steps, result, running, problem: trouble }) {
  const left = steps.filter(({ state }) => state === "pending").map(({ step }) => step);
  const run = () => confirmation(`/plans/${id}/run`, {
    question: "Run what is left of this plan?", about: name, confirm: "Run",
    details: el("p", `These steps start as soon as those before them are done: ${left.join(", ")}. The plan is taken as it was last run.`),
  });
  const forget = () => confirmation(`/plans/${id}/forget`, {
    question: "Take this plan off the page?", about: name, confirm: "Take it off", details: el("p", "Its tasks stay. It comes back when you run it again."),
  });
  return Object.assign(el("div.card",
    el("header", el("h3", name), el("span.meta", workspace)),
    el("ol.steps", steps.map(({ step, task, title, state }) => el("li", task ? taskLink(step, task) : el("span", step), el("span", title), badge(state)))),
    problem(trouble),
    el("div.actions",
      left.length > 0 && !running && button("primary", "Run what is left…", run),
      !running && button("plain", "Take it off the page…", forget),
      result && taskLink("Review the whole result", result))), { id: `plan-${id}` });
}
