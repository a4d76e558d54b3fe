"""Where backups are kept, a folder or a bucket: pieces named by their hash, and snapshots."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from errno import EIO
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self

import zstandard
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from corpus import store
from corpus.errors import Refusal
from corpus.threads import in_parallel

FORMAT = 1
LABEL = "earmark-backup.json"
PIECE_BYTES = 4 * 2**20
THREADS = 8  # a bucket is slow to answer, and a disk to flush
HASH = re.compile(r"[0-9a-f]{64}")
SNAPSHOT = re.compile(r"\d{8}T\d{6}\.\d{3}Z")

in_threads = partial(in_parallel, threads=THREADS, lead=THREADS, wait=True)


class Damaged(Refusal):
    """A file of the backup is missing, or is not as it was written."""


@dataclass(frozen=True)
class Place:
    root: Path
    # AES-SIV gives the same bytes for the same piece, so that it too is stored once.
    cipher: AESSIV | None

    @classmethod
    def prepare(cls, root: Path, passphrase: str) -> Self:
        """Open it, or make it if there is none."""
        if not (root / LABEL).is_file() and not any(store.files(root / "snapshots")):
            label: dict[str, Any] = {"format": FORMAT, "encryption": None}
            if passphrase:
                salt = secrets.token_bytes(16)
                proof = _cipher(passphrase, salt).encrypt(LABEL.encode(), None)
                label["encryption"] = {"salt": salt.hex(), "proof": proof.hex()}
            store.put(root / LABEL, json.dumps(label).encode())
        place = cls.open(root, passphrase)
        if passphrase and not place.cipher:
            raise Refusal(f"{root} holds backups that are not encrypted. Choose a new place.")
        for folder in () if store.is_remote(root) else ("pieces", "snapshots"):
            (root / folder).mkdir(mode=0o700, exist_ok=True)
        return place

    @classmethod
    def open(cls, root: Path, passphrase: str) -> Self:
        path = root / LABEL
        try:
            label = json.loads(path.read_bytes())
            if label["format"] > FORMAT:
                raise Refusal(
                    f"{path}: format {label['format']} is a later Earmark's. Upgrade this one."
                )
            if not (encryption := label["encryption"]):
                return cls(root, None)
            if not passphrase:
                raise Refusal(f"{root} is encrypted. Set EARMARK_BACKUP_PASSPHRASE.")
            cipher = _cipher(passphrase, bytes.fromhex(encryption["salt"]))
            cipher.decrypt(bytes.fromhex(encryption["proof"]), None)
        except (FileNotFoundError, NotADirectoryError):
            raise Refusal(
                f"{path}: no such file, so {root} is no backup of Earmark.{_advice(root)}"
            ) from None
        except InvalidTag:
            raise Refusal(f"{path}: EARMARK_BACKUP_PASSPHRASE is not this backup's.") from None
        except (ValueError, LookupError, TypeError) as error:
            raise Damaged(f"{path}: it is damaged ({error}).") from error
        return cls(root, cipher)

    def put(self, content: bytes, *, unless_held: bool = False) -> str:
        """Store a piece, and give its name."""
        stored = zstandard.compress(content, 1)
        stored = self.cipher.encrypt(stored, None) if self.cipher else stored
        name = hashlib.sha256(stored).hexdigest()
        if not (unless_held and self.path(name).is_file()):
            store.put(self.path(name), stored)
        return name

    def put_all(self, contents: Iterable[bytes]) -> list[str]:
        return list(in_threads(self.put, contents))

    def get(self, name: str, what: str) -> bytes:
        """A piece, checked. `what` says what it is a part of, for the message if it is damaged."""
        path = self.path(name)
        try:
            stored = path.read_bytes()
            if hashlib.sha256(stored).hexdigest() != name:
                raise Damaged(f"{path}, a piece of {what}, does not match its checksum.")
            return zstandard.decompress(
                self.cipher.decrypt(stored, None) if self.cipher else stored
            )
        except FileNotFoundError:
            raise Damaged(f"{path}, a piece of {what}, is missing.") from None
        except OSError as error:
            if error.errno != EIO:
                raise
            raise Damaged(f"{path}, a piece of {what}, cannot be read from its disk.") from error
        except (InvalidTag, zstandard.ZstdError):
            raise Damaged(f"{path}, a piece of {what}, does not go with this {LABEL}.") from None

    def lines(self, names: Iterable[str], what: str) -> Iterator[bytes]:
        for name in names:
            yield from self.get(name, what).splitlines()

    def path(self, name: str) -> Path:
        return self.root / "pieces" / name[:2] / name

    def pieces(self) -> Iterator[str]:
        names = (file.path.name for file in store.files(self.root / "pieces"))
        return filter(HASH.fullmatch, names)

    def snapshots(self) -> list[str]:
        """Oldest first."""
        names = (file.path.name for file in store.files(self.root / "snapshots"))
        return sorted(filter(SNAPSHOT.fullmatch, names))


def packed(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Whole lines, joined into pieces."""
    piece = bytearray()
    for line in lines:
        piece += line
        if len(piece) >= PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    if piece:
        yield bytes(piece)


def _advice(root: Path) -> str:
    for near in *root.parents[:2], *islice(root.glob("*"), 20):
        with suppress(OSError, store.Unavailable):
            if (near / LABEL).is_file():
                return f" {near} is one."
    return " A backup is a folder: unpack this file first." if root.is_file() else ""


def _cipher(passphrase: str, salt: bytes) -> AESSIV:
    cost = {"n": 2**16, "r": 8, "p": 1, "maxmem": 2**27}
    return AESSIV(hashlib.scrypt(passphrase.encode(), salt=salt, dklen=64, **cost))
