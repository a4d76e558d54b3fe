"""Text that goes with audio: plain text, HTML, EPUB or captions."""

import posixpath
import re
import tempfile
import zipfile
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from corpus.errors import Refusal
from corpus.formats import captions
from corpus.formats.files import UNREADABLE, open_text

CAPTIONS = (".srt", ".vtt")
PAGES = (".html", ".htm", ".xhtml")
SUFFIXES = (".txt", *CAPTIONS, ".epub", *PAGES)
MAX_BYTES = 64 * 2**20  # of a file, and of an EPUB's pages once unpacked
MAX_DEPTH = 5000  # of elements in a page; old pages leave many open


def read(path: Path) -> str:
    """Plain text comes through unchanged, so that offsets into a UTF-8 file hold for it too."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise Refusal(f"{path}: no such file or folder.")
    try:
        text = _epub(path) if suffix == ".epub" else _content(path)
    except UNREADABLE as error:
        raise Refusal(f"{path}: cannot be read as text ({error}).") from error
    if "\0" in text:
        raise Refusal(f"{path}: it holds NUL characters, so it is not text, or is damaged.")
    if text.startswith(("%PDF-", "{\\rtf")):
        raise Refusal(f"{path}: not plain text, HTML, EPUB, SRT or WebVTT. Save it as one of them.")
    if suffix in PAGES:
        text = _page(path, text)
    elif suffix in CAPTIONS or (suffix != ".epub" and captions.begins_as_such(text)):
        if (said := captions.text(text)) is None:
            raise Refusal(f"{path}: no cue has times such as 00:00:01.000 --> 00:00:04.000.")
        text = said
    if not re.search(r"\w", text):
        raise Refusal(f"{path}: there are no words in it.")
    return text


def _content(path: Path) -> str:
    _check_size(path, path.stat().st_size)
    with open_text(path) as file:
        return file.read(MAX_BYTES)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"{path}: over the limit of {MAX_BYTES // 2**20} MB for one text.")


def _epub(path: Path) -> str:
    try:
        with (
            path.open("rb") as file,
            zipfile.ZipFile(file) as archive,
            tempfile.TemporaryDirectory() as folder,
        ):
            names = _spine(path, archive)
            _check_size(path, sum(archive.getinfo(name).file_size for name in names))
            pages = (_content(Path(archive.extract(name, folder))) for name in names)
            return "".join(_page(path, page) for page in pages)
    except (zipfile.BadZipFile, ElementTree.ParseError, LookupError, RuntimeError) as error:
        raise Refusal(f"{path}: not an EPUB, or damaged ({error}).") from error


def _spine(path: Path, archive: zipfile.ZipFile) -> list[str]:
    """The names of the pages, in reading order."""

    def elements(name: str, tag: str) -> list[dict[str, str]]:
        _check_size(path, archive.getinfo(name).file_size)
        return [
            e.attrib for e in ElementTree.fromstring(archive.read(name)).iterfind(".//{*}" + tag)
        ]

    package = elements("META-INF/container.xml", "rootfile")[0]["full-path"]
    items = {item["id"]: item for item in elements(package, "item")}
    pages = [items[entry["idref"]] for entry in elements(package, "itemref")]
    names = [
        posixpath.normpath(posixpath.join(posixpath.dirname(package), unquote(page["href"])))
        for page in pages
        if "html" in page.get("media-type", "html")
    ]
    if (listing := "META-INF/encryption.xml") in archive.namelist():
        locked = {unquote(entry["URI"]) for entry in elements(listing, "CipherReference")}
        if locked.intersection(names):
            raise Refusal(f"{path}: its pages are encrypted (DRM).")
    return names


def _page(path: Path, markup: str) -> str:
    from lxml import etree

    parser = etree.HTMLParser(target=_Page(path), encoding="utf-8", huge_tree=True)
    paragraphs = ("".join(parts).split("\n") for parts in etree.fromstring(markup.encode(), parser))
    texts = ("\n".join(filter(None, map(str.strip, lines))) for lines in paragraphs)
    return "".join(f"{text}\n\n" for text in texts if text)


class _Page:
    """Gathers a page's paragraphs as the parser meets its parts."""

    UNSEEN = {"script", "style", "title", "template", "rt", "rp", "svg"}
    BLOCKS = {
        *"p div li dt dd h1 h2 h3 h4 h5 h6 td th pre hr blockquote section article".split(),
        *"aside header footer nav figcaption caption body".split(),
    }

    def __init__(self, path: Path) -> None:
        self.path, self.depth = path, 0
        self.paragraphs: list[list[str]] = [[]]
        self.unseen = ""

    def start(self, tag: str, attributes: object) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Refusal(f"{self.path}: its elements are nested over {MAX_DEPTH:,} deep.")
        if tag in self.BLOCKS:
            self.paragraphs.append([])
        elif tag == "br":
            self.paragraphs[-1].append("\n")
        elif tag in self.UNSEEN:
            self.unseen = self.unseen or tag

    def end(self, tag: str) -> None:
        self.depth -= 1
        if tag in self.BLOCKS:
            self.paragraphs.append([])
        elif tag == self.unseen:
            self.unseen = ""

    def data(self, text: str) -> None:
        if not self.unseen:
            self.paragraphs[-1].append(re.sub(r"[ \t\r\n]+", " ", text))

    def close(self) -> list[list[str]]:
        return self.paragraphs
