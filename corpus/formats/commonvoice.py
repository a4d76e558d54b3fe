"""Common Voice: clips, and tab-separated tables that use no quoting."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from corpus.errors import Refusal
from corpus.formats import rows, spreadsheet, table
from corpus.formats.documents import Record
from corpus.formats.entry import BadRow, Rows
from corpus.formats.lookup import Lookup
from corpus.formats.roots import Finder, Roots

AUDIO_FOLDERS = ("clips", "audios")
UNSPLIT = ("validated", "invalidated", "other")
TIMES = {"duration_ms", *rows.KEYS["start"], *rows.KEYS["end"]}
HEADERS = {"client_id", "path", "sentence"}, {"client_id", "audio_file", "transcription"}
# A quoted sentence is as written, unless doubled quotes show that a spreadsheet saved it.
REQUOTED = re.compile(r'(?<![^\t])"((?:[^"\t]*+"")++[^"\t]*+)"(?![^\t])')


def manifest(path: Path, head: str) -> Path | None:
    if (suffix := path.suffix.lower()) not in spreadsheet.SUFFIXES:
        return None
    in_sheet = (line for _, line in table.sheet_lines(path))
    lines = in_sheet if suffix == ".xlsx" else head.splitlines()
    with suppress(Refusal):
        for line in islice(lines, table.MAX_LINES_ABOVE_HEADER + 1):
            cells = re.split(f"[{table.SEPARATORS}]", line.replace('"', ""))
            if any(header <= set(map(table.plain_name, cells)) for header in HEADERS):
                return path
    return None


def read(path: Path, roots: Roots) -> Rows:
    folders = (path.parent / name for name in AUDIO_FOLDERS)
    find = Finder(next((folder for folder in folders if folder.is_dir()), path.parent), roots).find
    name = path.stem.lower()
    split = "" if name in UNSPLIT else rows.split_of(path)
    with Lookup(_durations(path.with_name("clip_durations.tsv"), roots)) as durations:
        for record in _records(path):
            if isinstance(record, Refusal):
                yield record
                continue
            place, row = record
            if name == "invalidated":  # listeners found that the clip says something else
                row["rejected_sentence"], row["sentence"] = row.get("sentence", ""), ""
            if TIMES.isdisjoint(row):  # so the clip is the segment
                row["duration_ms"] = durations.get(row.get("path", ""))
            # Newer releases list any number of accents, in the speaker's own words.
            dialect = row.get("variant") or row.get("accent") or row.get("accents", "")
            if not row.get("dialect") and len(dialect) <= rows.MAX_CHARACTERS["dialect"]:
                row["dialect"] = dialect
            yield rows.entry(place, row, find, split=split)


def _records(path: Path) -> Iterator[Record | Refusal]:
    name, lines = str(path), table.numbered_lines(path)
    header = [] if path.suffix.lower() == ".xlsx" else next(lines, (1, ""))[1].rstrip().split("\t")
    if not any(names <= set(header) for names in HEADERS):
        yield from _saved_again(path)
        return
    for number, line in lines:
        line = line.rstrip("\r\n")
        if '""' in line:
            line = REQUOTED.sub(lambda cell: cell[1].replace('""', '"'), line)
        cells = line.split("\t")
        if "".join(cells[len(header) :]).strip():
            cause = f"the row has {len(cells)} cells and the header has {len(header)}."
            yield BadRow(f"{name}, line {number}", "", cause)
        elif line.strip() and cells != header:
            yield f"{name}, line {number}", dict(zip(header, cells, strict=False))


def _saved_again(path: Path) -> Iterator[Record | Refusal]:
    """By a spreadsheet: with quotes, a title, other separators or other spellings of the header."""
    for record in spreadsheet.records(path, ("client_id", "audio")):
        if isinstance(record, Refusal):
            yield record
        else:
            yield record[0], {table.plain_name(key): cell for key, cell in record[1].items()}


def _durations(path: Path, roots: Roots) -> Iterator[tuple[str, str]]:
    if path.is_file():
        for _, line in table.numbered_lines(roots.check(path)):
            clip, _, ms = line.partition("\t")
            yield clip, ms.strip()
