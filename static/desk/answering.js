// Giving answers and taking them back. The next task never waits for the server.

import * as clips from "./clips.js";
import * as drafts from "./drafts.js";
import * as line from "./line.js";
import { hearTheRest } from "./listening.js";
import * as outbox from "./outbox.js";
import { $, notify, setup } from "./page.js";
import * as recent from "./recent.js";
import * as status from "./status.js";
import * as sync from "./sync.js";
import * as view from "./view.js";
import { visible } from "./words.js";

const SETTLING_MS = 250; // a second tap this soon was meant for the task that has just gone
const HEAD_START_MS = 150;
const ABSORBED_MS = 2000; // by then they are at work on the next task, and it must not be swapped
let outlook = null;
let answeredAt = -Infinity;

const counts = (answer) => Number(["transcript", "flag"].includes(answer?.kind));

function refresh(autoplay = !document.hidden) {
  if (line.tasks[0] !== view.task || !view.task) {
    view.show(line.tasks[0], autoplay);
    if (view.draft?.refusal) notify("refused", { reason: view.draft.refusal });
  }
  const canRevise = recent.standing().length > 0;
  $("undo").disabled = !canRevise;
  status.showRest(view.task ? null : (outlook ?? { reason: "ready" }), canRevise);
  clips.fetchAhead(line.tasks);
}

function record(task, draft, answer) {
  outbox.add(task, answer);
  status.addToday(counts(answer) - counts(recent.get(task.id)));
  recent.remember(task, draft, answer.kind);
}

function putAway(task) {
  if (scrollY && scrollY > $("desk").offsetTop) $("desk").scrollIntoView();
  drafts.finish(task, view.draft);
  line.remove(task);
  refresh();
}

function answer(kind, flags) {
  view.countTime();
  const { task, draft } = view;
  notify(kind === "flag" ? "flagged" : null);
  record(task, draft, drafts.asAnswer(draft, kind, flags));
  answeredAt = performance.now();
  putAway(task);
  // The answer is safe in the outbox, so a slow device may give all it has to starting the audio.
  setTimeout(sync.now, view.task ? HEAD_START_MS : 0);
}

/** `why` is "revising" while the earlier answer stands, and otherwise "undone". */
function reopen({ task, draft }, why) {
  drafts.save(task, { ...draft, reopened: why, spent_ms: 0, refusal: null });
  line.put(task, 0);
  refresh();
  notify(why);
}

export const actions = {
  send() {
    if (!visible(view.draft.text)) return notify("no-text");
    if (view.draft.heard || drafts.isCorrected(view.task, view.draft)) return answer("transcript");
    if (performance.now() - answeredAt < SETTLING_MS) return;
    notify("unheard");
    hearTheRest();
  },
  skip: () => (view.draft.reopened === "revising" ? putAway(view.task) : answer("skip")),
  flag: (flag) => answer("flag", [flag]),
  revise: (id) => reopen(recent.get(id), "revising"),
  undo() {
    const [last] = recent.standing();
    if (!last) return;
    const draft = last.task.id === view.task?.id ? view.draft : last.draft; // it is being revised
    record(last.task, draft, { kind: "undo" });
    reopen({ task: last.task, draft }, "undone");
    sync.now();
  },
};

function replied({ id, body }, reply) {
  if (reply.is_proposal) notify("proposal");
  if (reply.ok || body.kind === "undo") return;
  const refused = recent.get(id);
  if (refused && body.kind !== "skip") {
    recent.remember(refused.task, refused.draft, "undo");
    drafts.save(refused.task, { ...refused.draft, reopened: "undone", spent_ms: 0, refusal: reply.detail });
    const isBusy = view.task && (drafts.exists(view.task) || performance.now() - answeredAt > ABSORBED_MS);
    line.put(refused.task, isBusy && view.task.subject !== refused.task.subject ? 1 : 0);
    refresh();
  }
  notify("refused", { reason: reply.detail });
}

function leased(lease) {
  line.merge(lease);
  outlook = lease.outlook;
  status.showConnection(null);
  if (!outbox.all().length || lease === setup.lease) status.showToday(lease.today);
  refresh();
}

function failed(problem) {
  outlook = { reason: "unreachable" };
  status.showConnection(problem, outbox.all().length);
  refresh();
}

/** Another tab has answered. Its tasks go, unless something else was typed for one of them here. */
function answeredElsewhere() {
  for (const task of line.tasks) {
    const given = recent.get(task.id);
    const draft = task === view.task ? view.draft : drafts.of(task);
    if (!given || given.kind === "undo" || draft.reopened) continue;
    if (!drafts.isCorrected(task, draft) || draft.text === given.draft.text) line.remove(task);
  }
  refresh(false);
  if (!document.hidden && !line.tasks.length) sync.now();
}

export function start() {
  recent.watch(answeredElsewhere);
  sync.start(setup.lease, { replied, leased, failed });
}
