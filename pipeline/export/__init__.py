"""Writing a published version out: in a format, as a delta, or as corrections for upstream.

The same version gives the same bytes, until an amendment or newly hidden speech changes it.
"""

import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from more_itertools import chunked, side_effect

from corpus.errors import Refusal
from corpus.formats import (
    captions,
    checksums,
    delta,
    gigaspeech,
    gigaspeech3,
    huggingface,
    index,
    kaldi,
    lhotse,
    nemo,
)
from corpus.formats.files import sha256
from corpus.formats.folders import filling
from corpus.formats.released import About, Files, ReleasedRecording, lines
from corpus.models import Release, Takedown
from corpus.releases import changes, contents, figures, papers
from corpus.text import personal
from pipeline.export import audio, shar

CUT = "cut"
ROWS_AT_ONCE = 2000
Advance = Callable[[int], object]  # is told of the segments that are done


class Format(NamedTuple):
    write: Callable[[Iterator[Any], Path, About], None]
    audio: str = ".opus"  # the suffix of whole recordings, or CUT for a clip a segment
    has_books: bool = False


WRITERS = {
    "lhotse": Format(lhotse.write, has_books=True),
    "shar": Format(shar.write, CUT, has_books=True),
    "gigaspeech": Format(gigaspeech.write),
    "gigaspeech3": Format(gigaspeech3.write, CUT),
    "libriheavy": Format(lhotse.write_libriheavy, has_books=True),
    "kaldi": Format(kaldi.write, ".wav"),
    "nemo": Format(nemo.write),
    "huggingface": Format(huggingface.write, CUT),
    "srt": Format(partial(captions.write, kind="srt")),
    "vtt": Format(partial(captions.write, kind="vtt")),
}


def export(
    release: Release, format: str, folder: Path, advance: Advance = int, *, with_audio: bool = True
) -> None:
    """Fill a new or empty folder, whole or not at all."""
    _require_no_takedown(release)
    chosen, facts = WRITERS[format], release.facts
    about = About(facts["name"], release.version, facts["description"], facts["language"])
    with filling(folder) as draft:
        with Files(draft) as files:
            listing = files[index.NAME]

            def note(recording: ReleasedRecording) -> None:
                listing.write(lines(index.of_recording(recording)))
                advance(len(recording.segments))

            recordings = side_effect(note, contents.recordings(release, chosen.audio))
            if chosen.audio == CUT:
                chosen.write(audio.clips(recordings, with_audio=with_audio), draft, about)
            else:
                chosen.write(
                    audio.copied(recordings, draft) if with_audio else recordings, draft, about
                )
            if not listing.tell():
                raise Refusal(f"All of version {release.version} has been withdrawn or hidden.")
            left_out = files["left_out.jsonl"]
            for some in chunked(contents.left_out(release), ROWS_AT_ONCE):
                left_out.write(lines({"id": name, "reason": reason} for name, reason in some))
        if chosen.has_books:
            _write_books(release, draft)
        _write_papers(release, format, draft, about)
        checksums.write(draft)


def export_delta(
    old: Release, new: Release, path: Path, advance: Advance = int, *, with_audio: bool = True
) -> None:
    """Write the zip that turns a lhotse export of `old` into one of `new`."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as scratch:
        before, after, archive = (Path(scratch, name) for name in ("old", "new", "zip"))
        export(old, "lhotse", before, with_audio=False)
        export(new, "lhotse", after, advance, with_audio=False)
        with zipfile.ZipFile(archive, "w") as zipped:
            unsent = set(delta.write(before, after, zipped, contents.unsteady(new)))
            if with_audio and unsent:
                wanted = (r for r in contents.recordings(new) if r.id in unsent)
                for recording in audio.copied(wanted, after):
                    delta.add(zipped, after / recording.audio, delta.FILES + recording.audio)
                    (after / recording.audio).unlink()
        archive.replace(path)


def export_corrections(release: Release, folder: Path) -> int:
    """Write corrections.jsonl into a new or empty folder, and give its number of lines."""
    _require_no_takedown(release)
    count = 0
    with filling(folder) as draft:
        with (draft / "corrections.jsonl").open("wb") as file:
            for some in chunked(changes.corrections(release), ROWS_AT_ONCE):
                file.write(lines(some))
                count += len(some)
        checksums.write(draft)
    return count


def _require_no_takedown(release: Release) -> None:
    if release.corpus.takedowns.filter(state=Takedown.State.ERASING).exists():
        raise Refusal("A takedown is under way. Let a worker or `earmark process` finish it.")


def _write_books(release: Release, folder: Path) -> None:
    for book in contents.books(release).iterator(1):
        (folder / "texts").mkdir(exist_ok=True)
        content = personal.masked(book.content)  # passages that nobody read were never checked
        (folder / "texts" / f"{book.sha256}.txt").write_bytes(content.encode())


def _write_papers(release: Release, format: str, folder: Path, about: About) -> None:
    held = figures.of(release)
    card = huggingface.card_header(held.splits, about) if format == "huggingface" else ""
    amounts = {
        name: {key: amount._asdict() for key, amount in value.items()}
        if isinstance(value, dict)
        else value._asdict()
        for name, value in vars(held).items()
    }
    summary = {key: release.facts[key] for key in ("name", "language", "licence", "normaliser")}
    summary |= {"version": release.version, "amendment": release.amendments.count()}
    summary |= {"figures": amounts, "error_rates": release.facts["error_rates"]}
    neatly = orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE
    croissant = papers.croissant(release, sha256(folder / index.NAME))
    for name, content in {
        "README.md": (card + papers.datasheet(release, held)).encode(),
        "CITATION.bib": papers.citation(release).encode(),
        "croissant.json": orjson.dumps(croissant, option=neatly),
        delta.RELEASE: orjson.dumps(summary, option=neatly),
    }.items():
        (folder / name).write_bytes(content)
