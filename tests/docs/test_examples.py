"""Each page's examples are run in order, on small files of the names that they use."""

import re
import shutil
import zipfile

import openpyxl
import pytest
from django.core.management import call_command

from corpus.audio import decode
from corpus.models import Corpus, Segment
from pipeline import recognisers
from tests import imports, sounds
from tests.docs.manual import PAGES, commands
from tests.releasing import export, freeze, settle

SMALL_MODEL = "openai/whisper-tiny"
# These need servers, an empty install or hours of speech. test_guide.py runs the guide's, and the
# tests of the loop, of deployment, of the store and of training run the rest.
ELSEWHERE = re.compile(
    r"^(start|serve|worker|check|restore|train|refine|models)\b|s3://|/imports|@\d"
)
RUN_HERE = {
    page: some
    for page in PAGES.keys() - {"docs/maintaining.md"}
    if (some := [words for words in commands(page) if not ELSEWHERE.search(" ".join(words))])
}


@pytest.fixture
def folder(transactional_db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recognisers, "default_model", lambda language: SMALL_MODEL)
    first, second, *_ = sounds.spoken("bakery")
    speech = decode.read(sounds.DEMO / first["audio_filepath"], 0, 11_000)
    said = f"{first['text']} {second['text']}"
    for name in "talks", "chapters", "audio", "downloads":
        sounds.save(tmp_path / name / "bakery.flac", speech)
    for name in "books/bakery.txt", "talks/bakery.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(said)
    write_epub(tmp_path / "novel.epub", said)
    write_tables(tmp_path)
    write_corpus(tmp_path)
    return tmp_path


def write_epub(path, text):
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="p.opf"/></c>')
        book.writestr("p.opf", '<p><item id="a" href="a.html"/><itemref idref="a"/></p>')
        book.writestr("a.html", f"<p>{text}</p>")


def write_tables(folder):
    for name in "truth", "a", "b", "c", "recognised":
        (folder / f"{name}.tsv").write_text(f"id\ttext\none\tsaid by {name}\n")
    imports.jsonl(folder / "recognised.jsonl", {"id": "one", "text": "said by a model"})
    (folder / "answers.tsv").write_text("segment\tvolunteer\ttext\ngarden-2\tann\tShe sowed\n")
    workbook = openpyxl.Workbook()
    for row in ["file", "text"], ["audio/bakery.flac", "Every morning"]:
        workbook.active.append(row)
    workbook.save(folder / "references.xlsx")


def write_corpus(folder):
    """`talks`, and exports of it where the examples import from."""
    sounds.save(folder / "own" / "interview-7.flac", decode.read(sounds.GARDEN, 0, 13_000))
    audio = {"audio_filepath": "interview-7.flac", "dialect": "DZA"}
    rows = (row | audio for row in sounds.spoken("garden")[:2])
    imports.ingest(imports.jsonl(folder / "own" / "talks.jsonl", *rows))
    settle(Segment.objects.get(name="garden-1"))
    freeze(Corpus.objects.get(), "0")
    export(folder / "data" / "GigaSpeech3", "gigaspeech3", version="0")
    export(folder / "data" / "manifests", "lhotse", version="0")
    shutil.move(folder / "data" / "manifests" / "audio", folder / "data")
    shutil.copytree(folder / "own", folder / "mnt" / "archive" / "talks")


@pytest.mark.parametrize("page", sorted(RUN_HERE))
def test_examples_run(folder, page):
    for words in RUN_HERE[page]:
        small = [re.sub(r"^(openai|nvidia|facebook|~/models)/.*", SMALL_MODEL, w) for w in words]
        call_command(*(re.sub(r"^~?/", f"{folder}/", word) for word in small))
