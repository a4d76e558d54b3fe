"""Which stretches of audio can be segments."""

from collections.abc import Sequence

from corpus.formats.entry import Entry

ROUNDING_MS = 100  # a segment may pass the end of its audio by this much
MAX_SEGMENT_MS = 5 * 60_000
MAX_SEGMENT_CHARACTERS = 10_000
CUT_FROM_MS = 60_000  # a whole file this long with no text is a recording, not a segment
SLACK = 1.1  # times its decoded length, which a header may claim for a whole recording
UNTIMED = (
    "other rows give this file other text, and no start or no end was found for them. "
    'Name the columns "start" and "end", in seconds.'
)


def of(entry: Entry, audio_ms: int) -> tuple[int, int]:
    return entry.start_ms or 0, audio_ms if entry.end_ms is None else entry.end_ms


def untimed(entries: Sequence[Entry]) -> set[str]:
    """The places of one file's rows that differ in text, yet share its start or its end."""
    found: set[str] = set()
    if len(entries) > 1:
        for bound in "start_ms", "end_ms":
            some = [e for e in entries if e.text and getattr(e, bound) is None]
            if len({e.text for e in some}) > 1 and len({(e.id, e.start_ms) for e in some}) > 1:
                found.update(e.place for e in some)
    return found


def is_uncut(entry: Entry, audio_ms: int) -> bool:
    """Whether the row is a whole recording: to be cut and labelled, or aligned to its text."""
    shortest_ms = MAX_SEGMENT_MS + 1 if entry.text else CUT_FROM_MS
    start_ms, end_ms = of(entry, audio_ms)
    return not start_ms and max(shortest_ms, audio_ms - ROUNDING_MS) <= end_ms <= SLACK * audio_ms


def problem(start_ms: int, end_ms: int, audio_ms: int) -> str | None:
    if end_ms > audio_ms + ROUNDING_MS or start_ms >= audio_ms:
        cause = f"is not inside its audio, which lasts {audio_ms / 1000:g} s."
    elif end_ms <= start_ms:
        cause = "has no length."
    elif end_ms - start_ms > MAX_SEGMENT_MS:
        cause = f"is over the limit of {MAX_SEGMENT_MS // 1000} s for one segment."
    else:
        return None
    return f"{start_ms / 1000:g}-{end_ms / 1000:g} s {cause}"
