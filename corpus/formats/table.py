"""Users' CSV, TSV and XLSX tables, read by header name and one row at a time."""

import csv
import re
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import filterfalse, islice
from pathlib import Path, PurePath
from unicodedata import normalize

from corpus.errors import Refusal
from corpus.formats.entry import BadRow
from corpus.formats.files import UNREADABLE, open_text
from corpus.text.written import visible

SEPARATORS = "\t,;|"
MAX_LINES_ABOVE_HEADER = 50
MAX_LINES_IN_ROW = 200
MAX_LINE_CHARACTERS = 100_000
MAX_WORKBOOK_BYTES = 512 * 2**20
MAX_SHEETS = 4  # are looked at

# What may follow a name: "Start (s)", "end_ms", "Begin [hh:mm:ss]".
UNIT = re.compile(
    r"(?:_[(\[]?|[(\[])(?:(s|secs?|seconds)|(ms|msecs?|milliseconds)|[hms]+:[hms:.]+)[)\]]?$"
)
EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # thousands, or decimals
GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
DECIMAL = re.compile(r"[\d:]*([.,])\d+")
MARKS = str.maketrans("٫", ".", "٬\xa0\u202f")

Line = tuple[int, str]


@dataclass(frozen=True, slots=True)
class Row:
    """The cells asked for, without outer spaces, and the line on which the row starts."""

    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells[column]


@dataclass(frozen=True)
class _Header:
    separator: str
    names: list[str]
    places: dict[str, int]
    written: list[str]


def rows(
    path: Path,
    columns: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Sequence[str]] | None = None,
) -> Iterator[Row]:
    """The rows under the first line that names all of `columns` (given in lower case).

    An `optional` column that the table lacks reads as "". `aliases` gives other names that a
    column may go by, best first; its own comes before them unless it is listed.
    Empty rows and repeats of the header are passed over.
    A table that cannot be read without guessing raises Refusal, possibly after yielding rows.
    """
    for row in all_rows(path, columns, optional, aliases=aliases):
        if isinstance(row, Refusal):
            raise row
        yield row


def all_rows(
    path: Path,
    columns: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Sequence[str]] | None = None,
    as_written: bool = False,
) -> Iterator[Row | Refusal]:
    """Like `rows`, but it goes on after a bad row. `as_written` gives each cell, by its header."""
    others = aliases or {}
    spellings = {
        name: [*others[name]] if name in others.get(name, ()) else [name, *others.get(name, ())]
        for name in [*columns, *optional]
    }
    is_workbook = path.suffix.lower() == ".xlsx"
    lines = sheet_lines(path) if is_workbook else numbered_lines(path)
    header = _find_header(path, lines, columns, spellings)
    width, places = len(header.names), list(header.places.items())
    # Editors trim the separator before an empty last cell.
    fewest = min(width - 1, max(header.places.values()) + 1)
    absent = dict.fromkeys(spellings, "")
    if as_written:
        absent, places = {}, [(name, i) for i, name in enumerate(header.written) if name]
    for number, cells in _records(lines, header.separator, width):
        if not "".join(cells).strip() or _repeats(header, cells):
            continue
        if len(cells) != width:
            if len(cells) < fewest or "".join(cells[width:]).strip():
                yield BadRow(
                    f"{path}, line {number}",
                    "",
                    f"the row has {len(cells)} cells and the header has {width}. Text that holds "
                    f"{header.separator!r} or a line break must be in double quotes.",
                )
                continue
            cells += [""] * width
        yield Row(number, absent | {name: cells[place].strip() for name, place in places})
    for sheet in range(1, _count_sheets(path)) if is_workbook else ():
        with suppress(Refusal):
            _find_header(path, sheet_lines(path, sheet), columns, spellings)
            yield Refusal(
                f"{path}: sheet {sheet + 1} has such columns too, and only the first sheet is "
                "read. Put its rows there, or save it as a file of its own."
            )


def _count_sheets(path: Path) -> int:
    with path.open("rb") as file, zipfile.ZipFile(file) as archive:
        names = archive.namelist()
    return min(MAX_SHEETS, sum(bool(re.fullmatch("xl/worksheets/[^/]+xml", n)) for n in names))


def sheet_lines(path: Path, place: int = 0) -> Iterator[Line]:
    """A workbook's sheet, as the lines of a table with every cell quoted."""
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                limit = f"{MAX_WORKBOOK_BYTES >> 20} MiB"
                raise Refusal(f"{path}: unpacks to more than {limit}. Save it as CSV.")
        with (
            path.open("rb") as file,
            closing(load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            sheet = book.worksheets[place]
            sheet.reset_dimensions()  # some programs state them wrongly
            width = 0
            for number, values in enumerate(sheet.values, 1):
                width = max(width, len(values))
                cells = ["" if v is None else str(v).replace('"', '""') for v in values]
                yield number, ",".join(f'"{c}"' for c in cells + [""] * (width - len(cells)))
    except (zipfile.BadZipFile, LookupError, SyntaxError, TypeError, ValueError, *UNREADABLE) as e:
        raise Refusal(f"{path}: not an Excel workbook, or damaged ({e}).") from e


def numbered_lines(path: Path, limit: int = MAX_LINE_CHARACTERS) -> Iterator[Line]:
    """Each line of a text file with its number and its line end."""
    number = 0
    try:
        with open_text(path) as file:
            while line := file.readline(limit + 1):
                number += 1
                if len(line) > limit:
                    raise Refusal(f"{path}, line {number}: longer than {limit:,} characters.")
                yield number, line
    except UnicodeError as error:
        raise Refusal(
            f"{path}: what follows line {number} is not text in one encoding. "
            "Save the file as CSV or plain text in UTF-8."
        ) from error
    except UNREADABLE as error:
        cause = getattr(error, "strerror", None) or f"damaged after line {number} ({error})"
        raise Refusal(f"{path}: {cause}.") from error


def as_text(cells: Iterable[str], mark: str = "'") -> list[str]:
    """Cells that a spreadsheet will not take for formulas."""
    return [mark + cell if cell.startswith(("=", "+", "-", "@")) else cell for cell in cells]


def plain_name(cell: str) -> str:
    name = re.sub(r"[\s_-]+", "_", normalize("NFKC", visible(cell)).casefold())
    return UNIT.sub(lambda unit: "_s" if unit[1] else "_ms" if unit[2] else "", name)


def decimal_mark(cells: Iterable[str]) -> str:
    """The point or the comma, if any of these numbers shows which. Otherwise blank."""
    for cell in filterfalse(EITHER.fullmatch, cells):
        if found := DECIMAL.fullmatch(cell):
            return found[1]
        if found := GROUPED.fullmatch(cell):
            return "," if found[1] == "." else "."
    return ""


def plain_number(cell: str, *, is_ms: bool = False, decimal: str = "") -> str:
    """With a point for decimals, and no mark for thousands. `decimal` is its table's mark."""
    cell = normalize("NFKC", cell.translate(MARKS))
    if not EITHER.fullmatch(cell):
        decimal = decimal_mark([cell])
    elif not decimal:
        if is_ms and "." in cell:
            raise Refusal(f"the point in {cell} ms may mark decimals or thousands. Leave it out.")
        decimal = "." if is_ms else cell[-4]
    return cell.replace("," if decimal == "." else ".", "").replace(",", ".") if decimal else cell


def _repeats(header: _Header, cells: list[str]) -> bool:
    """Files that were joined end to end repeat their header."""
    return (
        cells[0].lower().endswith(header.names[0]) and list(map(plain_name, cells)) == header.names
    )


def _find_header(
    path: Path, lines: Iterator[Line], columns: Sequence[str], spellings: dict[str, list[str]]
) -> _Header:
    missing = list(columns)
    for number, line in islice(lines, MAX_LINES_ABOVE_HEADER + 1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            names = list(map(plain_name, cells))
            places = find_columns(names, spellings)
            lacking = [column for column in columns if column not in places]
            missing = min(missing, lacking, key=len)
            if lacking:
                continue
            for place in places.values():
                if names.count(names[place]) > 1:
                    raise Refusal(f"{path}, line {number}: two columns are named {names[place]!r}.")
            return _Header(separator, names, places, [cell.strip() for cell in cells])
    wanted = " and none named ".join(map(repr, missing))
    raise Refusal(
        f"{path}: found no column named {wanted}. "
        f"Expected {'a first sheet' if path.suffix.lower() == '.xlsx' else 'a CSV or TSV table'} "
        f"whose header row names: {', '.join(columns)}."
    )


def find_columns(names: list[str], spellings: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Where in `names` each column stands, under the first of its spellings that is there.

    Failing that, the text or the audio is the one column with a name such as "Text (English)".
    """
    places, bare = {}, [re.split(r"_?[(\[]", name)[0] for name in names]
    for column, choices in spellings.items():
        if found := [choice for choice in choices if choice in names]:
            places[column] = names.index(found[0])
        elif column in ("text", "audio"):
            near = [place for place, name in enumerate(bare) if name in choices]
            if len(near) == 1:
                places[column] = near[0]
    return places


def _records(lines: Iterator[Line], separator: str, width: int) -> Iterator[tuple[int, list[str]]]:
    """Splits each row by spreadsheet quoting where that fits it, and literally where it does not.

    Many corpus tables use no quoting, so a quote mark may be just the first letter of a text.
    """
    ahead: deque[Line] = deque()
    while first := (ahead.popleft() if ahead else next(lines, None)):
        number, line = first
        if '"' in line:
            taken = [first]
            cells = _unquote(_continue(taken, ahead, lines), separator)
            if cells and not _swallows_rows(taken, separator, width):
                yield number, cells
                continue
            ahead.extendleft(reversed(taken[1:]))
        yield number, line.rstrip("\r\n").split(separator)


def _continue(taken: list[Line], ahead: deque[Line], lines: Iterator[Line]) -> Iterator[str]:
    """The line in `taken`, then as many more as are asked for, each noted in `taken`."""
    yield taken[0][1]
    while len(taken) < MAX_LINES_IN_ROW and (
        following := ahead.popleft() if ahead else next(lines, None)
    ):
        taken.append(following)
        yield following[1]


def _unquote(lines: Iterator[str], separator: str) -> list[str] | None:
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _swallows_rows(taken: list[Line], separator: str, width: int) -> bool:
    """Whether a quote opened in one whole row merely happens to close in another.

    Commas are common in a text of several lines, so there each must also begin as the first does.
    """
    if len(taken) == 1 or width == 1:
        return False
    found = [line.split(separator) for _, line in taken if line.strip()]
    kinds = {PurePath(cells[0]).suffix or re.sub(r"\d+", "0", cells[0]) for cells in found}
    return all(len(cells) == width for cells in found) and (separator == "\t" or len(kinds) == 1)
