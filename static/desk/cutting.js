// Moving the boundaries, splitting and joining. The draft is always left in a state that can be sent.

import { uncut } from "./drafts.js";
import { $, make, setup } from "./page.js";
import * as player from "./player.js";
import { compare, split } from "./words.js";

const PREVIEW_MS = 1200;
const HANDLES = ["start_ms", "split_ms", "end_ms"];
let task, draft, words, change, dragged;

export const isOpen = () => !$("cutting").hidden;
export const watch = (listener) => (change = listener);

export function show(shown, itsDraft, itsWords) {
  [task, draft, words] = [shown, itsDraft, itsWords];
  if (!isOpen()) return;
  for (const name of HANDLES) {
    const slider = $(name);
    Object.assign(slider, { min: task.clip.start_ms, max: task.clip.end_ms, value: draft[name] });
    const seconds = ((draft[name] - task.start_ms) / 1000).toFixed(2);
    slider.setAttribute("aria-valuetext", seconds);
    slider.parentElement.lastElementChild.textContent = seconds;
    slider.closest(".slider").hidden = draft[name] === null;
  }
  const options = words.slice(1).map(({ text }, i) => make("option", { value: i + 1 }, text));
  $("split_word").replaceChildren($("split_word").options[0], ...options);
  $("split_word").value = draft.split_word ?? "";
  $("split_word").disabled = draft.end_ms - draft.start_ms < 2 * setup.shortest_ms;
  for (const option of [...$("join").options].slice(1)) option.disabled = !task[option.value]?.can_join;
  $("join").value = draft.join ?? "";
}

/**
 * The changes that keep a split at its word when the text becomes `text`. It is compared with the
 * text in which the split was made, so that a word can be rubbed out and typed again.
 */
export function followEdit({ text: old, split_word, split_ms, cut }, text) {
  if (!cut && !split_word) return {};
  cut = { text: old, word: split_word, ...cut, ms: split_ms ?? cut.ms };
  const { a, b, bEnd } = compare(split(cut.text), split(text)).find(({ aEnd }) => aEnd > cut.word);
  const index = Math.min(b + cut.word - a, bEnd);
  const fits = index > 0 && index < split(text).length;
  return { cut, split_word: fits ? index : null, split_ms: fits ? allowed("split_ms", cut.ms) : null };
}

/** The nearest time to `ms` that leaves room between this handle and those beside it. */
function allowed(name, ms) {
  const { start_ms, split_ms, end_ms } = draft;
  const room = setup.shortest_ms;
  const [least, most] = {
    start_ms: [task.clip.start_ms, (split_ms ?? end_ms) - room],
    split_ms: [start_ms + room, end_ms - room],
    end_ms: [(split_ms ?? start_ms) + room, task.clip.end_ms],
  }[name];
  return least > most ? draft[name] : Math.round(Math.min(most, Math.max(least, ms)));
}

const move = (name, ms) => change({ [name]: allowed(name, ms) });

/** Play the side of the handle that will be kept. */
function preview(name) {
  const start_ms = name === "end_ms" ? Math.max(draft.start_ms, draft.end_ms - PREVIEW_MS) : draft[name];
  player.play({ start_ms, end_ms: Math.min(draft.end_ms, start_ms + PREVIEW_MS) });
}

export function drag(from_ms, to_ms) {
  const distance = (name) => Math.abs((draft[name] ?? Infinity) - from_ms);
  dragged ??= [...HANDLES].sort((a, b) => distance(a) - distance(b))[0];
  move(dragged, to_ms);
}

export function drop() {
  preview(dragged);
  dragged = null;
}

for (const name of HANDLES) {
  $(name).addEventListener("input", () => move(name, $(name).valueAsNumber));
  $(name).addEventListener("change", () => preview(name));
  for (const button of $(name).parentElement.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      move(name, draft[name] + Number(button.value));
      preview(name);
    });
  }
}

$("split_word").addEventListener("change", ({ target }) => {
  const index = Number(target.value);
  if (!index) return change({ split_word: null, split_ms: null, cut: null });
  const between_ms = (words[index - 1].end_ms + words[index].start_ms) / 2;
  change({ split_word: index, split_ms: allowed("split_ms", between_ms), join: null, cut: null });
  preview("split_ms");
});

$("join").addEventListener("change", ({ target }) => {
  change({ join: target.value || null, split_word: null, split_ms: null, cut: null });
});

export const reset = () => change(uncut(task));
