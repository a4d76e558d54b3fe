"""Users' files, however they were saved."""

import gzip
import hashlib
import io
import mimetypes
import zlib
from pathlib import Path
from typing import Any, TextIO

import chardet

SNIFFED_BYTES = 4 * 2**20
# Hardly anyone saves in these, and English or Arabic from Windows would be taken for them.
RARE = "iso-8859-5 mac-cyrillic mac-greek mac-iceland mac-latin2 mac-turkish".split()
UNREADABLE = (EOFError, OSError, UnicodeError, zlib.error)  # what reading an `open_text` may raise

# Media that the registry of types may lack, or file under another kind.
MEDIA_SUFFIXES = {
    *(".3ga", ".3gp", ".aac", ".ac3", ".amr", ".ape", ".asf", ".awb", ".caf", ".dts", ".flac"),
    *(".flv", ".gsm", ".m2ts", ".m4a", ".m4b", ".m4v", ".mka", ".mkv", ".mts", ".mxf", ".oga"),
    *(".ogg", ".ogv", ".opus", ".rm", ".sph", ".spx", ".ts", ".tta", ".vob", ".voc", ".w64"),
    *(".weba", ".webm", ".wma", ".wmv", ".wv"),
    *(s for s, kind in mimetypes.types_map.items() if kind.startswith(("audio/", "video/"))),
} - {".m3u", ".m3u8", ".pls"}


def open_text(path: Path) -> TextIO:
    """Open a file in the encoding it was saved in. Line ends come through as they are."""
    with open_unpacked(path) as file:
        head = file.read(SNIFFED_BYTES)
    guess = chardet.detect(head, max_bytes=SNIFFED_BYTES, exclude_encodings=RARE)["encoding"]
    encoding = "utf-8" if guess in (None, "ascii") else guess
    return io.TextIOWrapper(open_unpacked(path), encoding, newline="")


def open_unpacked(path: Path) -> Any:
    file = path.open("rb")
    if path.suffix != ".gz":
        return file
    unpacked = gzip.GzipFile(fileobj=file)
    unpacked.myfileobj = file  # type: ignore[assignment]  # so that it closes the file too
    return unpacked


def media_beside(path: Path) -> Path | None:
    """The audio or video that a transcript is named after, as in x.wav for x.json or x.wav.json."""
    names = (path.stem + case(s) for case in (str.lower, str.upper) for s in sorted(MEDIA_SUFFIXES))
    if Path(path.stem).suffix.lower() in MEDIA_SUFFIXES:
        return path.with_name(path.stem)
    return next((found for name in names if (found := path.with_name(name)).is_file()), None)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
