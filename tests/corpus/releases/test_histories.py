"""Whatever happens to a corpus, its versions keep their promises."""

import random
from collections import defaultdict

import pytest
from django.core.management import call_command

from corpus import releases, segments
from corpus.errors import Refusal
from corpus.models import Origin, Status
from corpus.releases import Rules, held_out
from review import reshape
from tests.releasing import export, files, freeze, rows, settle, show, withdraw

STEPS = 45


class History:
    def __init__(self, corpus, folder, seed):
        self.corpus, self.folder, self.rng = corpus, folder, random.Random(seed)
        self.copies, self.touched = {}, set()  # as first downloaded; recordings with a takedown
        for _ in range(12):
            self.add(None)

    def add(self, _):
        texts = (f"word {self.rng.random()} more" for _ in range(2))
        speaker, source = self.rng.choices("abcdefghijklmnopqrstuvwxyz0123456789", k=2)
        show(self.corpus, *texts, speaker=speaker, source=source, settled=self.rng.random() < 0.6)

    def correct(self, segment):
        settle(segment, f"fixed {self.rng.random()} here", end_ms=segment.end_ms - 10)

    def relabel(self, segment):
        segments.revise(segment, text="new machine words", status=Status.WEAK, origin=Origin.MODEL)

    def dispute(self, segment):
        segments.mark(segment, status=self.rng.choice([Status.DISPUTED, Status.WEAK]))

    def split(self, segment):
        piece = reshape.Piece(segment.current.text, segment.start_ms, segment.end_ms, "")
        middle = (segment.start_ms + segment.end_ms) // 2
        reshape.split(segment, piece, split_ms=middle, split_word=1, origin=Origin.CONSENSUS)

    def withdraw(self, segment):
        self.touched.add(segment.recording.name)
        withdraw(self.rng.choice([segment, segment, segment.recording]))

    def hold_out(self, _):
        try:
            held_out.reserve(self.corpus, dev_hours=0.002, test_hours=0.003)
        except Refusal as refusal:
            assert "Nothing can be held out" in str(refusal)

    def release(self, _):
        version, tier = str(len(self.copies)), self.rng.choice(["weak", "weak", "settled"])
        freeze(self.corpus, version, Rules(tier, drop_leaks=True))
        self.copies[version] = self.export(version, "first")

    def export(self, version, name):
        return export(self.folder / f"{name}-{version}", "lhotse", "--no-audio", version=version)

    def run(self):
        self.hold_out(None)
        acts = [self.add, self.correct, self.relabel, self.dispute, self.split, self.withdraw]
        for step in range(STEPS):
            live = self.corpus.segments.filter(hidden=False).exclude(status=Status.RETIRED)
            act = self.rng.choices([*acts, self.hold_out], [3, 5, 3, 2, 4, 1, 1])[0]
            (act if step % 11 else self.release)(self.rng.choice(list(live.order_by("pk"))))


def said(folder):
    return {row["id"]: row for row in rows(folder / "supervisions.jsonl.gz")}


@pytest.mark.parametrize("seed", range(6))
def test_versions_stay_deltas_rebuild_and_splits_neither_leak_nor_move(corpus, tmp_path, seed):
    history = History(corpus, tmp_path, seed)
    history.run()
    today = {version: history.export(version, "today") for version in history.copies}
    split_of = {}
    for version, copy in history.copies.items():
        then, now = said(copy), said(today[version])
        assert all(then[name] == row for name, row in now.items())
        assert {then[name]["recording_id"] for name in then.keys() - now} <= history.touched
        if not releases.named(corpus, version).amendments.exists():
            assert files(copy) == files(today[version])
        assert len(now) == releases.named(corpus, version).segments
        sides = defaultdict(set)
        for name, row in then.items():
            split = row["custom"]["split"]
            assert split_of.setdefault(name, split) == split
            assert split == "train" or row["custom"]["tier"] == "settled"
            sides["speaker", row["speaker"]].add(split)
            sides["source", row["custom"]["source"]].add(split)
        assert all(len(found) == 1 for found in sides.values())
    assert set(split_of.values()) > {"train"}

    for number in range(3):
        old, new = history.rng.sample(list(today), 2)
        delta, out = tmp_path / f"{number}.zip", tmp_path / f"rebuilt-{number}"
        call_command("delta", "talks", old, new, "--no-audio", "--out", delta)
        call_command("apply_delta", history.copies[old], delta, "--out", out)
        assert files(out) == files(today[new])
