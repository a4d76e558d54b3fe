// The tasks in hand. The first is on show.

import * as drafts from "./drafts.js";
import * as outbox from "./outbox.js";
import * as recent from "./recent.js";

export let tasks = drafts.unfinished();

/** Bring the line into step with what the server says that this member holds. */
export function merge(lease) {
  const answered = new Set(outbox.all().map((entry) => entry.subject));
  for (const fresh of lease.tasks) {
    if (recent.get(fresh.id) || answered.has(fresh.subject)) continue;
    const same = tasks.find((t) => t.subject === fresh.subject && t.text === fresh.text);
    if (!same) tasks.push(fresh);
    else if (!recent.get(same.id)) same.id = fresh.id; // its lease had ended, and it came back
  }
  tasks = tasks.filter((task, i) => !i || lease.held.includes(task.id) || drafts.exists(task));
}

export function remove(task) {
  tasks = tasks.filter((other) => other.subject !== task.subject);
}

export function put(task, place) {
  remove(task);
  tasks.splice(place, 0, task);
}
