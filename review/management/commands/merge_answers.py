import csv
from collections import defaultdict
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from corpus.corpora import language_tag
from corpus.errors import Refusal
from corpus.formats import table
from corpus.management.base import EarmarkCommand
from corpus.management.console import progress_bar
from review.consensus import merge
from review.consensus.table import answer_rows


class Command(EarmarkCommand):
    help = (
        "Merge several people's transcripts of each segment into one, with no corpus or audio.\n"
        "FILE is a CSV or TSV table with the columns segment, volunteer and text. A person's last\n"
        "answer to a segment counts. Prints the columns segment and text, as TSV."
    )
    example = "merge_answers answers.tsv --language en > merged.tsv"
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument(
            "--language",
            metavar="L",
            default="und",
            help="a tag such as en or ar, for its spelling rules and word list (default: none)",
        )

    def handle(self, file: Path, language: str, **_: Any) -> None:
        language = language_tag(language)
        texts = defaultdict[str, dict[str, str]](dict)
        for row in answer_rows(file):
            if isinstance(row, Refusal):
                self.refuse(row)
            else:
                texts[row["segment"]][row["volunteer"]] = row["text"]
        merged: dict[str, str] = {}
        with progress_bar(lambda: ("Merging", len(merged), len(texts))):
            merged.update(merge(texts, language))
        output = csv.writer(self.stdout, delimiter="\t", lineterminator="\n")
        output.writerow(["segment", "text"])
        output.writerows(zip(merged, table.as_text(merged.values(), mark=" "), strict=True))
