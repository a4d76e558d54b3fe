"""The two sides of a call, which a manifest tells apart by channel."""

import numpy as np
import pytest
import soundfile
from django.core.management import CommandError, call_command

from corpus.audio import decode
from corpus.models import Corpus, Recording, Segment
from corpus.releases import sharing
from corpus.speech import SAMPLE_RATE
from pipeline.ingest import lengths
from pipeline.learning.speech import Speech
from tests import make
from tests.imports import ingest, stored, tones

pytestmark = pytest.mark.django_db

SIDES = {"a": ("Who is it", 0, 2000, 300), "b": ("It is me", 0, 2000, 700)}


@pytest.fixture
def call(tmp_path):
    sides = np.stack([make.tone(2, 300), make.tone(2, 700)], axis=1)
    soundfile.write(path := tmp_path / "call.wav", sides, SAMPLE_RATE)
    return path


def kaldi(folder, scp, segments):
    (folder / "wav.scp").write_text(scp)
    (folder / "segments").write_text(segments)
    (folder / "text").write_text("a Who is it\nb It is me\n")
    return folder / "wav.scp"


@pytest.mark.parametrize(
    ("command", "first"),
    [
        ("sph2pipe -f wav -p -c {} call.wav |", 1),
        ("sph2pipe -f wav call.wav -c {}|", 1),
        ("sox call.wav -t wav - remix {}|", 1),
        ("sox call.wav -t wav - remix -m {} |", 1),
        ("ffmpeg -i call.wav -map_channel 0.0.{} -f wav - |", 0),
    ],
)
def test_a_kaldi_command_chooses_a_side(tmp_path, call, command, first):
    scp = f"A {command.format(first)}\nB {command.format(first + 1)}\n"
    ingest(kaldi(tmp_path, scp, "a A 0 2\nb B 0 2\n"))
    assert stored() == SIDES


def test_so_does_a_line_of_segments_and_each_side_is_released_once(tmp_path, call):
    for lines in "a c 0 2 0\nb c 0 2 1\n", "b c 0 2 1\na c 0 2 0\n":
        ingest(kaldi(tmp_path, "c call.wav\n", lines))
    assert (stored(), Recording.objects.count()) == (SIDES, 2)

    call_command("release", "talks", "1")
    call_command("export", "talks", "1", "--format", "nemo", "--out", tmp_path / "out")
    call_command("ingest", "again", tmp_path / "out", "--language", "en")
    assert stored(Segment.objects.filter(corpus__name="again")) == SIDES


def test_a_channel_that_is_not_there_is_refused(tmp_path, call, capsys):
    with pytest.raises(CommandError, match="1 refused"):
        ingest(kaldi(tmp_path, "c call.wav\n", "a c 0 2 0\nb c 0 2 2\n"))
    assert "call.wav, channel 3: the file has no such channel" in capsys.readouterr().err
    assert stored() == {"a": SIDES["a"]}


@pytest.mark.parametrize("is_one_file", [True, False])
def test_a_lhotse_supervision_names_its_side(tmp_path, call, is_one_file):
    import lhotse

    recording = lhotse.Recording.from_file(call)
    if not is_one_file:
        files = tones(tmp_path / "left.flac", 300), tones(tmp_path / "right.flac", 700)
        recording.sources = [lhotse.AudioSource("file", [n], str(f)) for n, f in enumerate(files)]
    sides = [
        lhotse.SupervisionSegment(name, "call", 0, 2, channel, text=side[0])
        for channel, (name, side) in enumerate(SIDES.items())
    ]
    lhotse.RecordingSet([recording]).to_file(tmp_path / "recordings.jsonl")
    lhotse.SupervisionSet(sides).to_file(tmp_path / "supervisions.jsonl")
    ingest(tmp_path / "supervisions.jsonl")
    assert stored() == SIDES


def test_so_does_one_in_shar(tmp_path, call):
    import lhotse

    cut = lhotse.Recording.from_file(call).to_cut()
    cut.supervisions = [
        lhotse.SupervisionSegment(name, "call", 0, 2, channel, text=side[0])
        for channel, (name, side) in enumerate(SIDES.items())
    ]
    (shar := tmp_path / "shar").mkdir()
    lhotse.CutSet([cut]).to_shar(shar, {"recording": "flac"})
    ingest(shar)
    assert stored() == SIDES


@pytest.mark.parametrize("options", [[], ["--copy"]])
def test_the_first_side_is_not_both_together(tmp_path, call, options):
    for _ in range(2):
        ingest(kaldi(tmp_path, "c call.wav\n", "a c 0 2 0\nb c 0 2\n"), *options)

    one, both = (decode.read(r.audio, 0, 2000) for r in Recording.objects.order_by("pk"))
    at_700_hz = [np.abs(np.fft.rfft(heard))[1400] for heard in (one, both)]
    assert at_700_hz[0] < 0.05 * at_700_hz[1]


def test_but_a_mono_files_only_channel_is_the_file(tmp_path):
    tones(tmp_path / "talk.flac", 300)
    for source in "talk.flac", "ffmpeg -i talk.flac -map_channel 0.0.0 -f wav - |":
        ingest(kaldi(tmp_path, f"t {source}\n", "a t 0 1\nb t 1 2\n"))
    assert Recording.objects.count() == 1


def test_the_sides_stay_in_one_split(tmp_path, call):
    ingest(kaldi(tmp_path, "c call.wav\n", "a c 0 2 0\nb c 0 2 1\n"))
    first, second = Recording.objects.order_by("pk")
    groups = sharing.groups(Corpus.objects.get())
    assert (first.name, second.name) == ("c", "c-ch2")
    assert groups.root(-first.pk) == groups.root(-second.pk)
    assert len({piece.sound for piece in Speech(Corpus.objects.get()).pieces()}) == 1


@pytest.mark.parametrize(("options", "decoded_ms"), [([], 0), (["--copy"], 10_000)])
def test_and_are_withdrawn_together(tmp_path, call, monkeypatch, options, decoded_ms):
    monkeypatch.setattr(lengths, "SMALL_IMPORT_MS", decoded_ms)
    ingest(kaldi(tmp_path, "c call.wav\n", "a c 0 2 0\nb c 0 2 1\n"), *options)
    call_command("withdraw", "talks", "recording", "c", "--reason", "The caller asked")
    assert set(Segment.objects.values_list("current__text", flat=True)) == {""}


def test_with_what_shares_the_other_sides_master(tmp_path, call):
    soundfile.write(
        tmp_path / "alone.wav", soundfile.read(call, dtype="int16")[0][:, 1], SAMPLE_RATE
    )
    ingest(
        kaldi(tmp_path, "c call.wav\nx alone.wav\n", "a c 0 2 0\nb c 0 2 1\nd x 0 2\n"), "--copy"
    )
    assert len(set(Recording.objects.values_list("location"))) == 2
    call_command("withdraw", "talks", "recording", "c", "--reason", "The caller asked")
    assert list(Recording.objects.values_list("withdrawn", flat=True)) == [True] * 3
