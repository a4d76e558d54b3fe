"""Keeping out whole files by what is known of them, before any model runs."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import product
from pathlib import Path, PureWindowsPath
from typing import Any

from corpus import policy
from corpus.errors import Refusal
from corpus.formats import table
from corpus.models import Corpus, ScreenedFile, Source
from corpus.policy import Policy
from corpus.text.written import clean

RESTRICTIONS = [r"(?<![a-z])nc(?![a-z])|non\W?commercial", r"(?<![a-z])nd(?![a-z])|non?\W?deriv"]
MAX_INFO_BYTES = 64 * 2**20
# Our names for a table's columns, and what else they may be called; yt-dlp's names among them.
COLUMNS = {
    "id": ["video_id"],
    "channel": ["source", "show", "uploader"],
    "channel_id": ["uploader_id"],
    "title": [],
    "url": ["webpage_url"],
    "licence": ["license"],
    "date": ["upload_date", "published"],
    "duration": [],
    "kind": [],
    "category": ["categories", "topic"],
    "dialect": [],
}


@dataclass(frozen=True)
class About:
    """What a `.info.json` or a row of a table says of one file. Blank is not known."""

    id: str = ""
    channel: str = ""
    channel_id: str = ""
    title: str = ""
    url: str = ""
    licence: str = ""
    date: str = ""  # as in 2024-05-31
    duration_ms: int | None = None
    kind: str = ""
    category: str = ""
    dialect: str = ""


Key = tuple[str, ...]  # the last parts of a file's path


@dataclass
class Listed:
    """A sources table, and which of its rows have met their file."""

    by_key: dict[Key, About | None] = field(default_factory=dict)  # None: rows that differ
    rows: list[tuple[str, str, list[Key]]] = field(default_factory=list)  # place, file, keys
    met: set[Key] = field(default_factory=set)

    def key_of(self, audio: Path) -> Key | None:
        """The key that names most of the file's path, with or without its ending."""
        folders = audio.absolute().parent.parts
        ends = product(range(len(folders) + 1), (audio.name, audio.stem))
        keys = ((*folders[start:], name) for start, name in ends)
        return next((key for key in keys if key in self.by_key), None)

    def meet(self, files: Iterable[Path]) -> None:
        self.met.update(filter(None, map(self.key_of, files)))

    def unmet(self) -> Iterator[Refusal]:
        for place, file, keys in self.rows:
            if self.met.isdisjoint(keys):
                yield Refusal(f"{place}: {file!r} is none of the loose audio files given.")


def read_table(path: Path) -> Listed:
    aliases = {"file": ["filename", "file_name", "path", "id"], **COLUMNS}
    listed = Listed()
    for row in table.rows(path, ["file"], list(COLUMNS), aliases=aliases):
        place = f"{path}, line {row.line}"
        file, said = PureWindowsPath(row["file"]), _about(row.cells, place)
        parts = tuple(part for part in file.parts if part != "..")
        # A full path may be another machine's, so any end of it will do.
        keys = [parts[start:] for start in range(len(parts) if file.anchor else 1)]
        listed.rows.append((place, row["file"], keys))
        for key in keys:
            listed.by_key[key] = said if listed.by_key.get(key, said) == said else None
    return listed


def info_beside(audio: Path) -> Path:
    return audio.with_suffix(".info.json")


def about(audio: Path, listed: Listed) -> About:
    """What the table says of the file, and for the rest, what yt-dlp left beside it."""
    given = {name: value for name, value in vars(_row(audio, listed)).items() if value}
    return replace(_info(audio), **given)


def _row(audio: Path, listed: Listed) -> About:
    if not (key := listed.key_of(audio)):
        return About()
    if (row := listed.by_key[key]) is None:
        raise Refusal(
            f"{audio}: the sources table has rows that differ for {'/'.join(key)}. "
            "Give each file one row, with its folder if names repeat."
        )
    return row


def _info(audio: Path) -> About:
    info = info_beside(audio)
    if not info.is_file():
        return About()
    if info.stat().st_size > MAX_INFO_BYTES:
        raise Refusal(f"{info}: over the limit of {MAX_INFO_BYTES // 2**20} MB.")
    try:
        given = dict(json.loads(info.read_bytes()))
    except (ValueError, TypeError, RecursionError) as error:
        raise Refusal(f"{info}: not a JSON object ({error}), so {audio.name} waits.") from error
    cells = {
        name: next((given[key] for key in [name, *others] if given.get(key)), "")
        for name, others in COLUMNS.items()
    }
    is_video = given.get("vcodec", "none") != "none" or "youtube" in str(given.get("extractor"))
    return _about(cells | {"kind": "video" if is_video else "podcast"}, str(info))


def reason(file: About, name: str, rules: Policy) -> ScreenedFile.Reason | None:
    """Why the file stays out. Where a rule is set, a licence or date that is unknown fails it."""
    names = {n.casefold() for n in (name, file.id, file.channel, file.channel_id)}
    allowed, licences = _listed(rules.allowed_ids), _listed(rules.licences)
    if names & _listed(rules.blocked_ids) or (allowed and not names & allowed):
        return ScreenedFile.Reason.IDENTIFIER
    if licences and not any(_covers(part, file.licence.casefold()) for part in licences):
        return ScreenedFile.Reason.LICENCE
    earliest, latest = rules.published_from, rules.published_until
    if (earliest or latest) and not (earliest or "0") <= file.date <= (latest or "9"):
        return ScreenedFile.Reason.DATE
    if file.duration_ms is not None:
        seconds = file.duration_ms / 1000
        if seconds < rules.min_file_seconds or 0 < rules.max_file_seconds < seconds:
            return ScreenedFile.Reason.LENGTH
    return None


def admits(corpus: Corpus, audio: Path, file: About, *, dry_run: bool = False) -> bool:
    """Apply the corpus's rules, and keep the outcome for the funnel."""
    place: dict[str, Any] = {"corpus": corpus, "path": clean(str(audio.resolve()))}
    found = reason(file, audio.stem, policy.of(corpus, file.dialect))
    if dry_run:
        return not found
    if found:
        outcome = {"reason": found, "duration_ms": file.duration_ms or 0}
        ScreenedFile.objects.update_or_create(**place, defaults=outcome)
    elif (earlier := ScreenedFile.objects.filter(**place)).exists():
        earlier.delete()
    return not found


def source_of(corpus: Corpus, file: About) -> Source:
    """The file's channel. Its id names it, because a channel's title can change."""
    return Source.objects.get_or_create(
        corpus=corpus,
        name=file.channel_id or file.channel,
        defaults={
            "title": file.channel,
            "kind": file.kind,
            "category": file.category[:100],
            "licence": file.licence[:100],
            "dialect": file.dialect,
        }
        if file.channel_id or file.channel
        else {},
    )[0]


def _covers(allowed: str, licence: str) -> bool:
    """Allowing CC-BY does not allow CC-BY-NC."""
    named = all(re.search(term, allowed) for term in RESTRICTIONS if re.search(term, licence))
    return named and allowed in licence


def _listed(text: str) -> set[str]:
    return {item.strip().casefold() for item in text.split(",")} - {""}


def _about(cells: dict[str, Any], place: str) -> About:
    text = {
        name: clean(str(value[0] if isinstance(value, list) else value))[:255]
        for name in COLUMNS
        for value in [cells[name]]
    }
    seconds, day, kind = text.pop("duration"), text.pop("date"), text.pop("kind").lower()
    if kind not in ["", *Source.Kind.values]:
        raise Refusal(f"{place}: the kind {kind!r} is none of {', '.join(Source.Kind.values)}.")
    try:
        day = day and date.fromisoformat(day[:10].replace("/", "-")).isoformat()
    except ValueError:
        raise Refusal(f"{place}: write the date {day!r} year first, as in 2024-05-31.") from None
    try:  # seconds, or hours:minutes:seconds
        parts = enumerate(reversed(seconds.split(":")))
        duration_ms = round(sum(float(p) * 60**n for n, p in parts) * 1000) if seconds else None
    except (ValueError, OverflowError):
        raise Refusal(f"{place}: write the duration {seconds!r} in seconds, as in 93.5.") from None
    return About(**text, date=day, kind=kind, duration_ms=duration_ms)
