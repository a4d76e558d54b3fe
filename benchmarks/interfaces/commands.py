"""The commands that need no model, as whole processes, in a maintainer's order.

The corpus is synthetic: MGB-3's Egyptian texts, laid over spans of `librispeech-train`.
"""

import csv
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.site import Site, environment, scratch_site
from benchmarks.weak_labels import entries
from corpus.formats import table

USUAL = 2000  # segments
STEP_S, LENGTH_S = 0.9, 4
STEPS = [
    "ingest talks manifest.jsonl --language ar",
    "ingest talks manifest.jsonl",
    "check_audio talks",
    "segments talks",
    "funnel talks",
    "policy talks max_seconds=25",
    "readmit talks --reason duplicate_text",
    "login_link layla --corpus talks",
    "two_factor --reset layla",
    "score truth.tsv heard.tsv --language ar",
    "merge_answers answers.tsv --language ar",
    "hold_out talks --dev 0.01 --test 0.01",
    "release talks 1",
    "export talks 1 --format lhotse --out talks-1",
    "verify talks-1",
    "withdraw talks segment s2",
    "release talks 2",
    "delta talks 1 2 --out delta.zip",
    "export talks 1 --format lhotse --out amended",
    "apply_delta amended delta.zip --out talks-2",
    "import_answers talks answers.tsv",
    "backup backup",
    "restore backup",
]


def figures(data: Path) -> Iterator[Figure]:
    yield from starts()
    usual, large = _costs(data, USUAL), _costs(data, 10 * USUAL)
    for step, (small_s, small_mib), (seconds, mib) in zip(STEPS, usual, large, strict=True):
        yield Figure(f"{step}: seconds ({small_s:.1f} at a tenth)", seconds)
        yield Figure(f"{step}: MiB ({small_mib:.0f} at a tenth)", mib)


def starts() -> Iterator[Figure]:
    """`--help` loads all that a command imports before it begins its work."""
    checkout = Path(__file__).parents[2]
    names = sorted(path.stem for path in checkout.glob("*/management/commands/[a-z]*.py"))
    with scratch_site() as site:
        for command in "--help", *(f"{name} --help" for name in names):
            seconds = min(_cost(site, site.home, command)[0] for _ in range(3))
            yield Figure.at_most(f"{command}: seconds", seconds, 1)


def _costs(data: Path, size: int) -> list[tuple[float, float]]:
    with scratch_site() as site, scratch_site() as empty, scratch_site() as work:
        _write(data, work.home, size)
        site.earmark("login_link", "admin")  # makes the database
        return [_cost(empty if "restore" in step else site, work.home, step) for step in STEPS]


def _cost(site: Site, folder: Path, step: str) -> tuple[float, float]:
    """Processor seconds, and the peak of memory in MiB."""
    own = environment(site.home) | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-m", "earmark", *step.split()]
    with subprocess.Popen(command, cwd=folder, env=own, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"earmark {step} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def _write(data: Path, folder: Path, size: int) -> None:
    written = {
        path.stem: {row["segment"]: row["text"] for row in table.rows(path, ["segment", "text"])}
        for path in sorted((data / "mgb3-egyptian").glob("*.tsv"))
    }
    heard = written.pop("recogniser")
    keys = [key for key in heard if heard[key] and all(key in by for by in written.values())]
    rows = list(enumerate(islice(cycle(keys), size)))
    spans = _spans(data, folder)
    with (folder / "manifest.jsonl").open("w") as manifest:
        manifest.writelines(
            json.dumps({"id": f"s{n}", "text": f"{heard[key]} {n}", **next(spans)}) + "\n"
            for n, key in rows
        )
    for name, texts in ("truth", written["transcriber-a"]), ("heard", heard):
        _table(folder / f"{name}.tsv", "id text", [(n, texts[key]) for n, key in rows])
    answers = [(f"s{n}", who, by[key]) for n, key in rows[9::4] for who, by in written.items()]
    _table(folder / "answers.tsv", "segment volunteer text", answers)


def _spans(data: Path, folder: Path) -> Iterator[dict[str, object]]:
    listed = entries(data / "librispeech-train/reference.jsonl")
    lasts = {Path(entry.audio.location): entry for entry in listed}
    for place, last in sorted(lasts.items(), key=lambda pair: pair[1].end_ms or 0):  # many sources
        (folder / place.name).write_bytes(place.read_bytes())
        for step in range(int(((last.end_ms or 0) / 1000 - LENGTH_S) / STEP_S)):
            span = {"offset": round(step * STEP_S, 1), "duration": LENGTH_S}
            yield {"audio_filepath": place.name, "source": place.stem, **span}


def _table(path: Path, header: str, rows: list[tuple[object, ...]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, "excel-tab").writerows([header.split(), *rows])
