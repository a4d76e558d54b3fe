// Words, and how two lists of them line up.

// White space as the server sees it, so that both count the same words.
const WORD = /[^\s\x1c-\x1f\x85]+/g;

export const split = (text) => text.match(WORD) ?? [];
export const tidy = (text) => split(text).join(" ");
/** Without the direction marks that keyboards for Arabic add unseen. */
export const visible = (text) => tidy(text.replace(/\p{Bidi_Control}/gu, ""));

/** Each word with where it starts and ends in the text. */
export const locate = (text) =>
  Array.from(text.matchAll(WORD), (m) => ({ text: m[0], from: m.index, to: m.index + m[0].length }));

/** Both lists cut into stretches that agree and differ by turns: old[a:aEnd] became now[b:bEnd]. */
export function compare(old, now) {
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
  for (let a = old.length - 1; a >= 0; a--) {
    for (let b = now.length - 1; b >= 0; b--) {
      common[a][b] =
        old[a] === now[b] ? common[a + 1][b + 1] + 1 : Math.max(common[a + 1][b], common[a][b + 1]);
    }
  }
  const stretches = [];
  for (let a = 0, b = 0; a < old.length || b < now.length; ) {
    const same = old[a] === now[b];
    if (stretches.at(-1)?.same !== same) stretches.push({ same, a, b });
    if (same) [a, b] = [a + 1, b + 1];
    else if (b === now.length || (a < old.length && common[a + 1][b] >= common[a][b + 1])) a++;
    else b++;
    Object.assign(stretches.at(-1), { aEnd: a, bEnd: b });
  }
  return stretches;
}

/** The words of an edited text, with the times and doubts of the task's words that they stand for. */
export function annotate(task, text) {
  const words = locate(text);
  const stretches = compare(split(task.text), split(text));
  for (const { same, a, aEnd, b, bEnd } of stretches) {
    const gap = [task.times[a - 1]?.[1] ?? task.start_ms, task.times[a]?.[0] ?? task.end_ms];
    const whole = a === aEnd ? gap : [task.times[a][0], task.times[aEnd - 1][1]];
    words.slice(b, bEnd).forEach((word, i) => {
      [word.start_ms, word.end_ms] = aEnd - a === bEnd - b ? task.times[a + i] : whole;
      word.original = same ? a + i : null;
      word.doubtful = same && task.doubtful.includes(a + i);
    });
  }
  return { words, stretches };
}
