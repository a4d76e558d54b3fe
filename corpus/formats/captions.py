"""SRT and WebVTT captions. In reading, times serve only to recognise rolling captions."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

from corpus.formats.released import About, ReleasedRecording

FLASH_SECONDS = 0.05  # YouTube shows a line again for 10 ms before it rolls up

_TIME = r"(-?\d{1,4}(?::\d{1,2}){1,2}(?:[.,]\d{1,6})?)"
_GAP = r"[ \t\u200e\u200f\u202a-\u202e]*"
# Whisper prints the words on the same line, after a bracket.
_TIMING = re.compile(
    rf"^[^\w\n-]{{0,9}}{_TIME}{_GAP}-+ ?>{_GAP}{_TIME}(?:\] +(?=\S)|.*\n?)", re.MULTILINE
)
_MARKUP = re.compile(
    r"<rt>[^<]*|</?(?:[cvibu]|lang|ruby|rt|font|span)(?:[. \t][^<>]{0,200})?>|<[\d:.]{5,14}>"
    r"|\{\\[^{}]{0,200}\}",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br ?/?>|\\N")
_NOT_A_CUE = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?:\s|$)")
_SRT_MARKUP = str.maketrans("<>", "‹›")


@dataclass(frozen=True)
class Cue:
    start: float  # seconds
    end: float
    lines: list[str]


def begins_as_such(content: str) -> bool:
    """Perhaps under a title. A diary's "10:30 -> 11:45" is no cue."""
    cues = _TIMING.finditer(content[:2000].replace("\r", "\n"))
    return any("-->" in cue[0] or re.search("[.,]", cue[1]) for cue in cues)


def text(content: str) -> str | None:
    """What the cues say, a line of caption to a line. None if there is not one cue."""
    header, *parts = _TIMING.split(re.sub(r"\r{0,2}\n|\r", "\n", content))
    if not parts:
        return None
    bodies = [*parts[2:-1:3], parts[-1] + "\n\n"]
    cues = [
        Cue(_seconds(start), _seconds(end), _lines(body, is_vtt="WEBVTT" in header))
        for start, end, body in zip(parts[::3], parts[1::3], bodies, strict=True)
    ]
    cues = [cue for cue in cues if cue.lines]
    has_word_times = "><c" in content  # as only YouTube's automatic captions do
    is_rolling = sum(map(_rolls, cues, cues[1:])) >= (
        1 if has_word_times else max(2, len(cues) / 4)
    )
    lines = [line for cue in cues[:1] for line in cue.lines]
    for before, cue in pairwise(cues):
        lines += cue.lines[_carried(before, cue) if is_rolling else 0 :]
    return "".join(line + "\n" for line in lines)


def _lines(body: str, *, is_vtt: bool) -> list[str]:
    """`body` runs up to the next cue's times, so it may end in notes and in that cue's id."""
    raw = body.split("\n")[:-1]
    if is_vtt and raw and raw[0].isspace():  # YouTube's empty upper line
        raw = raw[1:]
    follows_a_gap = len(raw) > 1 and not raw[-2].strip()
    if raw and raw[-1].strip() and (follows_a_gap or (not is_vtt and raw[-1].strip().isdigit())):
        raw.pop()
    lines = []
    for number, (_, group) in enumerate(groupby(raw, lambda line: not line.strip())):
        block = "\n".join(group)
        if not (is_vtt and number and _NOT_A_CUE.match(block)):
            lines += html.unescape(_MARKUP.sub("", _BREAK.sub("\n", block))).split("\n")
    return [" ".join(line.split()) for line in lines if line.strip()]


def _seconds(time: str) -> float:
    parts = reversed(time.replace(",", ".").split(":"))
    return sum(float(part) * 60**power for power, part in enumerate(parts))


def _rolls(before: Cue, cue: Cue) -> bool:
    is_flash = min(c.end - c.start for c in (before, cue)) <= FLASH_SECONDS
    return bool(_carried(before, cue)) and (is_flash or len(cue.lines) > 1)


def _carried(before: Cue, cue: Cue) -> int:
    """How many of a cue's first lines were the last of the one before."""
    return next(
        (n for n in (3, 2, 1) if before.lines[-n:] == cue.lines[:n] and len(cue.lines) >= n), 0
    )


def written(cues: Iterable[tuple[int, int, str]], kind: str) -> str:
    """Captions of the kind "srt" or "vtt", from each cue's start and end in ms, and its text."""
    mark, blocks = (".", ["WEBVTT\n"]) if kind == "vtt" else (",", [])
    for number, (start_ms, end_ms, said) in enumerate(cues, 1):
        # SRT has no escapes, so what a player would take for markup or times is made look-alike.
        safe = html.escape(said, quote=False) if kind == "vtt" else said.translate(_SRT_MARKUP)
        blocks.append(f"{number}\n{_clock(start_ms, mark)} --> {_clock(end_ms, mark)}\n{safe}\n")
    return "".join(f"{block}\n" for block in blocks)


def write(recordings: Iterable[ReleasedRecording], folder: Path, about: About, kind: str) -> None:
    """Beside each recording's audio, where players look for them."""
    (folder / "audio").mkdir(exist_ok=True)
    for recording in recordings:
        cues = ((s.start_ms, s.end_ms, s.text) for s in recording.segments)
        path = (folder / recording.audio).with_suffix(f".{kind}")
        path.write_bytes(written(cues, kind).encode())


def _clock(ms: int, mark: str) -> str:
    return (
        f"{ms // 3_600_000:02d}:{ms // 60_000 % 60:02d}:{ms // 1000 % 60:02d}{mark}{ms % 1000:03d}"
    )
