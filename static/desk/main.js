// Connects buttons and keys to what they do, and opens the desk.

import * as answering from "./answering.js";
import * as cutting from "./cutting.js";
import * as editor from "./editor.js";
import * as keys from "./keys.js";
import * as listening from "./listening.js";
import { $, setup } from "./page.js";
import * as recent from "./recent.js";
import { preferences } from "./storage.js";
import * as tour from "./tour.js";
import * as view from "./view.js";

const WITHOUT_A_TASK = ["help", "recent", "revise", "tour", "undo"];

// An action that returns false leaves its key to the browser.
const actions = {
  ...answering.actions,
  ...listening.actions,
  help: () => $("help").showModal(),
  more: () => $("more").showModal(),
  tour: tour.start,
  tag: editor.insertTag,
  uncut: cutting.reset,
  choose: (number) => $("choices").children[number - 1]?.click(),
  nextDoubt: () => editor.selectDoubt(1, true) && listening.actions.hearWord(),
  stepToDoubt: (direction) => editor.selectDoubt(direction) && listening.actions.hearWord(),
  recent() {
    recent.list();
    $("recent").showModal();
  },
  cut() {
    $("cutting").hidden = cutting.isOpen();
    view.change();
    if (cutting.isOpen()) $("start_ms").focus();
    else editor.offerFocus();
  },
};

function run(action, value) {
  return view.task || WITHOUT_A_TASK.includes(action) ? actions[action](value) : false;
}

addEventListener("click", ({ target, detail }) => {
  if (target.matches("dialog")) return target.close(); // its backdrop
  const button = target.closest("button[data-action]");
  if (!button) return;
  const { action } = button.dataset;
  if (detail === 2 && ["send", "skip", "undo"].includes(action)) return; // a double tap means it once
  button.closest("dialog")?.close();
  run(action, button.value);
});

// Pressing a button must not take the focus from the text: a phone would drop its keyboard.
$("desk").addEventListener("mousedown", (event) => {
  if (event.target.closest("button, canvas")) event.preventDefault();
});
$("note").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  event.stopPropagation();
  $("more").close();
});
$("guidelines").open = matchMedia("(min-width: 60rem)").matches;

keys.bind(run);
answering.start();
if (setup.is_new && view.task && !preferences.get("toured")) tour.start();
