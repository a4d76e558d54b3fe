"""Finding the files to ingest, in the same memory however many there are."""

import os
from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path

from more_itertools import chunked

from corpus import store
from corpus.errors import Refusal
from corpus.formats import gigaspeech3, readers
from corpus.formats.files import MEDIA_SUFFIXES
from corpus.formats.lookup import Lookup
from pipeline.ingest.report import Report

MAX_DEPTH = 40
ENTRIES_AT_ONCE = 10_000


def roots_of(paths: Sequence[Path]) -> list[Path]:
    """What giving these paths allows: each folder, and for a file the folder that it is in."""
    files = [path for path in paths if not path.is_dir()]
    dialects = [gigaspeech3.folder_of(path) for path in files if path.suffix == ".parquet"]
    return [*paths, *(path.parent for path in files), *dialects]


def find(paths: Sequence[Path], report: Report, *, manifests: Lookup, media: Lookup) -> None:
    """Note each manifest with its format, and each audio or video file by its real place.

    With the latter go its path, if that is another, and whether it was named.
    A file that is named is always tried; one inside a folder, only if it looks like ours.
    """
    for path in paths:
        try:
            if report.roots.check(path).is_dir():
                _search(path, report, manifests, media)
            elif not (path.is_file() and _note_manifest(path, manifests, report, presume=True)):
                media.update([(str(path.resolve()), (str(path), True))])
        except Refusal as refusal:
            report.refuse(refusal)


def _search(folder: Path, report: Report, manifests: Lookup, media: Lookup) -> None:
    found = False
    for real_parent, entries in _walk(folder, report, depth=0):
        sounds = []
        for entry in entries:
            try:
                real = f"{real_parent}{os.sep}{entry.name}"
                if entry.name[entry.name.rfind(".") :].lower() in MEDIA_SUFFIXES:
                    real = os.path.realpath(real) if entry.is_symlink() else real
                    sounds.append((real, ("" if entry.path == real else entry.path, False)))
                elif entry.is_file() and _note_manifest(store.place(entry.path), manifests, report):
                    found = True
                elif not entry.name.endswith(".tar"):
                    report.pass_over(entry.name)
            except Refusal as refusal:
                found = True
                report.refuse(refusal)
        media.update(sounds)
        found = found or bool(sounds)
    if not found:
        report.refuse(Refusal(f"{folder}: no audio, video or manifest in this folder."))


def _note_manifest(path: Path, manifests: Lookup, report: Report, *, presume: bool = False) -> bool:
    found = readers.recognise(report.roots.check(path) if path.is_symlink() else path)
    if not found and presume and (format := readers.presume(path)):
        found = path, format
    if found and not manifests.get(str(found[0])):
        report.roots.check(found[0])
        manifests.update([(str(found[0]), found[1])])
        report.rows_expected += readers.estimate_rows(*found)
    return bool(found)


def _walk(folder: Path, report: Report, depth: int) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
    """The files in a folder and below, some at a time. Links to folders are not followed."""
    if depth > MAX_DEPTH:
        report.refuse(Refusal(f"{folder}: over the limit of {MAX_DEPTH} folders deep."))
        return
    real = str(folder.resolve()).rstrip(os.sep)
    try:
        with store.scandir(folder) as listing:
            shown = (entry for entry in listing if not entry.name.startswith((".", "~$")))
            for entries in chunked(shown, ENTRIES_AT_ONCE):
                files = []
                for entry in sorted(entries, key=attrgetter("name")):
                    if entry.is_dir(follow_symlinks=False):
                        yield from _walk(store.place(entry.path), report, depth + 1)
                    else:
                        files.append(entry)
                yield real, files
    except OSError as error:
        report.refuse(Refusal(f"{folder}: cannot be read ({error.strerror})."))
