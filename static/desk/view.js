// The task on show and its draft. Every change goes through `change`, which saves and redraws.

import * as cutting from "./cutting.js";
import * as drafts from "./drafts.js";
import * as editor from "./editor.js";
import * as hints from "./hints.js";
import * as listening from "./listening.js";
import { $, fill, say } from "./page.js";
import { annotate } from "./words.js";

export let task, draft;
let since = performance.now();

export function show(next, autoplay) {
  task = next;
  draft = task && drafts.of(task);
  since = performance.now();
  listening.show(task, draft, autoplay);
  $("work").hidden = !task;
  $("cutting").hidden = true;
  $("desk").dataset.task = task?.id ?? "";
  if (!task) return;
  editor.show(task, draft.text);
  $("note").value = draft.note;
  $("dialect").value = draft.dialect;
  if ($("dialect").selectedIndex < 0) [$("dialect").value, draft.dialect] = ["", task.dialect];
  showContext("before", task.clip.start_ms < task.start_ms);
  showContext("after", task.clip.end_ms > task.end_ms);
  redraw();
  editor.offerFocus();
}

export function change(changes = {}) {
  Object.assign(draft, changes);
  drafts.save(task, draft);
  redraw();
}

/** Add the time since the last call to the draft. */
export function countTime(counts = true) {
  if (draft && counts) draft.spent_ms += Math.round(performance.now() - since);
  since = performance.now();
}

function showContext(side, hasAudio) {
  $(side).disabled = !hasAudio;
  $(side).querySelector("bdi").textContent = task[side]?.text || "…";
}

function redraw() {
  const annotated = annotate(task, draft.text);
  editor.paint(annotated.words, draft.split_word);
  hints.show(task, draft, annotated);
  cutting.show(task, draft, annotated.words);
  const count = annotated.words.filter((word) => word.doubtful).length;
  fill($("doubts"), say("doubts", { count }));
  $("doubts").hidden = !count;
  for (const side of ["before", "after"]) $(side).classList.toggle("joined", draft.join === side);
  const corrected = drafts.isCorrected(task, draft);
  const fixed = corrected || drafts.extras(task, draft).some((name) => name !== "note");
  const state = !corrected && !draft.heard ? "listen-first" : fixed ? "correct" : "confirm";
  $("send").dataset.state = state;
  fill($("send").firstChild, say(state));
  fill($("skip"), say(draft.reopened === "revising" ? "cancel" : "skip"));
  listening.draw();
}

listening.watch(() => {
  draft.heard = true;
  // Only a draft that is this tab's own is saved again: another tab may be editing the same task.
  if (drafts.exists(task) && drafts.of(task).text === draft.text) drafts.save(task, draft);
  redraw();
});
cutting.watch(change);
$("text").addEventListener("input", ({ target: { value: text } }) => {
  change({ ...cutting.followEdit(draft, text), text });
});
$("note").addEventListener("input", ({ target }) => change({ note: target.value }));
$("dialect").addEventListener("change", ({ target }) => change({ dialect: target.value || task.dialect }));
document.addEventListener("visibilitychange", () => countTime(document.hidden));
