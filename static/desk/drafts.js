// A draft is all that the volunteer has done to a task so far. It is saved at every change.

import { shelf } from "./storage.js";
import { tidy, visible } from "./words.js";

const saved = shelf("draft");

export const uncut = ({ start_ms, end_ms }) => ({
  start_ms,
  end_ms,
  split_ms: null,
  split_word: null,
  join: null,
  cut: null, // see cutting.followEdit
});

/** The saved draft, or a new one. */
export function of(task) {
  if (exists(task)) return saved.get(task.subject).draft;
  const { text, dialect } = task;
  return { text, dialect, ...uncut(task), note: "", heard: false, spent_ms: 0 };
}

/** Only for the very text that it began from, or a planted error could reach a real answer. */
export const exists = (task) => saved.get(task.subject)?.task.text === task.text;
export const discard = (task) => saved.remove(task.subject);
export const isCorrected = (task, draft) => visible(draft.text) !== visible(task.text);

/** This draft is done with. One that another tab has typed stays. */
export function finish(task, draft) {
  if (of(task).text === draft.text || !isCorrected(task, of(task))) discard(task);
}

/** The task is saved with it, so that the work can be finished even after its lease has ended. */
export function save(task, draft) {
  if (draft.reopened || isCorrected(task, draft) || extras(task, draft).length) {
    saved.set(task.subject, { at: -Date.now(), task, draft });
  } else {
    discard(task);
  }
}

/** Tasks that were left with a draft, the latest first. */
export const unfinished = () => saved.all().map((record) => record.task);

/** The names of the changes that the text does not show. */
export function extras(task, draft) {
  const changes = {
    moved: draft.start_ms !== task.start_ms || draft.end_ms !== task.end_ms,
    split: draft.split_word,
    joined: draft.join,
    dialect: draft.dialect !== task.dialect,
    note: draft.note.trim(),
  };
  return Object.keys(changes).filter((name) => changes[name]);
}

export function asAnswer(draft, kind, flags) {
  const { heard, reopened, refusal, cut, ...said } = draft;
  const { note, spent_ms } = said;
  return kind === "transcript"
    ? { kind, ...said, text: tidy(said.text) }
    : { kind, flags, note, spent_ms };
}
