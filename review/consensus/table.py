"""Tables of answers gathered elsewhere: columns `segment`, `volunteer` and `text`."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

from corpus.errors import Refusal
from corpus.formats import table
from corpus.text.written import clean, visible
from review.consensus.decision import MAX_ANSWER_CHARACTERS


def answer_rows(path: Path) -> Iterator[table.Row | Refusal]:
    """Each row, or why it cannot be used. An empty text is an answer: nothing was said.

    Ann and ANN are one person.
    """
    for row in table.rows(path, ["segment", "volunteer", "text"]):
        row.cells["segment"] = clean(row["segment"]).strip("\u200e\u200f")
        name = unicodedata.normalize("NFKC", visible(row["volunteer"]))
        row.cells["volunteer"] = name.casefold()
        place = f"{path}, line {row.line}"
        if blank := [column for column in ("segment", "volunteer") if not row[column]]:
            yield Refusal(f"{place}: the {blank[0]} is not named.")
        elif len(row["text"]) > MAX_ANSWER_CHARACTERS:
            yield Refusal(f"{place}: the text is over {MAX_ANSWER_CHARACTERS:,} characters long.")
        else:
            yield row
