"""A CSV, TSV or XLSX table with a column of files and a column of texts."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from corpus.errors import Refusal
from corpus.formats import rows, table
from corpus.formats.documents import Record
from corpus.formats.entry import BadRow, Rows
from corpus.formats.roots import Finder, Roots

SUFFIXES = {".csv", ".tsv", ".xlsx"}
ROWS_FOR_MARK = 1000  # are looked at to tell whether 1,206 is a decimal
NUMBERS = {key for field in (*rows.TIMES, "confidence") for key in rows.KEYS[field]}


def manifest(path: Path, head: str) -> Path | None:
    if path.suffix.lower() not in SUFFIXES:
        return None
    try:
        next(table.all_rows(path, ("audio", "text"), aliases=rows.KEYS), None)
    except Refusal:
        return None
    return path


def read(path: Path, roots: Roots) -> Rows:
    find, split = Finder(path.parent, roots).find, rows.split_of(path)
    for record in records(path):
        yield record if isinstance(record, Refusal) else rows.entry(*record, find, split=split)


def records(path: Path, columns: tuple[str, ...] = ("audio", "text")) -> Iterator[Record | Refusal]:
    name, numbers, decimal = str(path), None, ""
    for row in table.all_rows(path, columns, aliases=rows.KEYS, as_written=True):
        if isinstance(row, Refusal):
            yield row
            continue
        if numbers is None:
            numbers = [key for key in row.cells if table.plain_name(key) in NUMBERS]
            decimal = _decimal_mark(path, columns, numbers) if numbers else ""
        place = f"{name}, line {row.line}"
        try:
            for key in numbers:
                row.cells[key] = table.plain_number(
                    row[key], is_ms=rows.is_in_ms(key), decimal=decimal
                )
        except Refusal as cause:
            yield BadRow(place, "", str(cause))
        else:
            yield place, row.cells


def _decimal_mark(path: Path, columns: tuple[str, ...], numbers: list[str]) -> str:
    found = islice(table.all_rows(path, columns, aliases=rows.KEYS, as_written=True), ROWS_FOR_MARK)
    with suppress(Refusal):  # it is met again in its place
        cells = (row[key] for row in found if not isinstance(row, Refusal) for key in numbers)
        mark = table.decimal_mark(cells)
        # A workbook's own numbers come with a point, whatever someone has typed beside them.
        return "" if mark == "," and path.suffix.lower() == ".xlsx" else mark
    return ""
