import json

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from corpus import jobs, policy, segments, selection
from corpus.audio import decode
from corpus.models import Corpus, Evidence, Origin, Segment, Status
from pipeline.selection import labelled
from tests import make, sounds
from tests.releasing import freeze, withdraw

pytestmark = pytest.mark.django_db

TINY, WAV2VEC = "openai/whisper-tiny", "facebook/wav2vec2-base-960h"
PHONE = "call me on 020 7946 0958 tonight"


def sentence(language, number):
    lines = (sounds.DEMO / f"{language}.jsonl").read_text(encoding="utf-8").splitlines()
    row = json.loads(lines[number])
    span = round(row["offset"] * 1000), round((row["offset"] + row["duration"]) * 1000)
    return decode.read(sounds.DEMO / row["audio_filepath"], *span)


def ingest(folder, rows, *options):
    (folder / "m.jsonl").write_text("\n".join(map(json.dumps, rows)))
    call_command("ingest", "talks", str(folder / "m.jsonl"), "--language", "en", *options)
    return Corpus.objects.get()


def ingest_texts(folder, *texts):
    sounds.save(folder / "a.wav", sounds.noise(10 * len(texts)))
    row = {"audio_filepath": "a.wav", "duration": 10}
    corpus = ingest(folder, [row | {"offset": 10 * n, "text": t} for n, t in enumerate(texts)])
    jobs.run_all(kind="count_texts")
    return corpus


def flags():
    return [segment.flags for segment in Segment.objects.order_by("pk")]


def test_bad_audio_is_left_out_with_its_reason(tmp_path):
    clips = {
        "good.wav": sentence("en", 1),
        "other.wav": sentence("en", 2),
        "copy.mp3": np.pad(sentence("en", 1), (999, 0)),
        "tone.wav": make.tone(4),
        "arabic.wav": sentence("ar", 1),
    }
    rows = [{"audio_filepath": sounds.save(tmp_path / n, c).name} for n, c in clips.items()]
    corpus = ingest(tmp_path, rows, "--model", WAV2VEC)
    jobs.run_all(kind="label")
    assert flags()[:4] == [[], [], ["duplicate_audio"], ["invented_text"]]
    assert "other_language" in flags()[4]
    assert freeze(corpus, "1").segments == 2

    withdraw(Segment.objects.get(name="good"))
    call_command("process", "talks", "--model", TINY)
    copy = Segment.objects.get(name="copy")
    assert (copy.current.model, copy.flags) == (TINY, ["duplicate_audio"])


def test_text_that_is_imported_while_the_labeller_waits_is_kept(tmp_path):
    ingest_texts(tmp_path, "")
    ingest_texts(tmp_path, "typed by someone a little later")
    assert jobs.run_next(kind="label")
    assert Segment.objects.get().current.text == "typed by someone a little later"


def test_imported_loops_floods_and_personal_information_stay_out_of_a_release(tmp_path):
    corpus = ingest_texts(tmp_path, "go on " * 20, PHONE, *["Like and subscribe!"] * 6)
    assert flags() == [["repetition"], ["personal_text"], *[[]] * 5, ["duplicate_text"]]
    assert freeze(corpus, "1").segments == 5
    steps = selection.funnel(corpus)
    assert (steps[0].left_ms, steps[-1].left_ms) == (80_000, 50_000)
    assert {step.name for step in steps if step.lost_ms} == {
        "A phrase repeated in a loop",
        "Personal information",
        "The same text too often",
    }


def test_thresholds_are_by_dialect_and_spare_settled_and_readmitted_segments(corpus):
    make.labelled(corpus, "no dialect")
    _, settled, wanted = make.labelled(corpus, "one", "two", "three", dialect="EGY")
    segments.mark(settled, status=Status.SETTLED)

    def statuses_with(change):
        call_command("policy", "talks", change, "--dialect", "EGY")
        jobs.run_all(kind="reselect")
        return [segment.status for segment in Segment.objects.order_by("pk")]

    assert statuses_with("min_seconds=5") == ["weak", "excluded", "settled", "excluded"]
    call_command("readmit", "talks", wanted.name)
    assert statuses_with("min_seconds=6") == ["weak", "excluded", "settled", "weak"]
    assert statuses_with("min_seconds=") == ["weak", "weak", "settled", "weak"]
    assert not any(step.lost_ms for step in selection.funnel(corpus) if step.name == "Too short")


@pytest.mark.parametrize(
    ("change", "cause"), [("min_confidence=40", "less than or equal to 1"), ("x=1", "no setting")]
)
def test_a_wrong_setting_is_refused(corpus, change, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("policy", "talks", change)


def test_personal_information_that_volunteers_add_is_hidden_until_cleared(corpus):
    (segment,) = make.labelled(corpus, "call me tonight")
    by_people = {"status": Status.SETTLED, "origin": Origin.CONSENSUS}
    segments.revise(segment, text=PHONE, **by_people)
    assert Segment.objects.get().hidden
    segments.mark(segment, hidden=False, flags=[])
    segments.revise(segment, text=PHONE + " please", **by_people)
    assert not Segment.objects.get().hidden
    segments.revise(segment, text=PHONE + " or mail ann@example.org", **by_people)
    assert Segment.objects.get().hidden


def test_a_readmitted_segment_that_people_flag_out_is_closed_to_machines(corpus):
    (segment,) = make.labelled(corpus, "la la la")
    segments.mark(segment, status=Status.EXCLUDED, flags=["low_score"])
    selection.readmit(segment)
    segments.mark(segment, status=Status.EXCLUDED, flags=[*segment.flags, "music"])
    assert not segments.revise(segment, text="new", status=Status.WEAK, origin=Origin.MODEL)


def test_a_new_model_adds_revisions_and_leaves_settled_and_imported_text(tmp_path):
    rows = [
        {"audio_filepath": sounds.save(tmp_path / f"{n}.wav", sentence("en", n)).name, **extra}
        for n, extra in enumerate([{}, {}, {"text": "typed by someone"}, {"dialect": "SCO"}])
    ]
    corpus = ingest(tmp_path, rows)
    policy.change(corpus, {"model": WAV2VEC}, dialect="SCO")

    def models_after(*options):
        call_command("process", "talks", *options)
        return [(s.revision_number, s.current.model) for s in Segment.objects.order_by("pk")]

    assert models_after("--model", TINY) == [(2, TINY), (2, TINY), (1, ""), (2, WAV2VEC)]
    segments.mark(Segment.objects.earliest("pk"), status=Status.SETTLED)
    assert models_after("--model", WAV2VEC) == [(2, TINY), (3, WAV2VEC), (1, ""), (2, WAV2VEC)]
    assert models_after("--relabel", "imported")[:3] == [(2, TINY), (3, WAV2VEC), (2, WAV2VEC)]


def test_labelling_a_flood_again_keeps_the_same_first_few(corpus):
    made = make.labelled(corpus, *["like and subscribe"] * 6)
    for segment in made * 2:
        labelled(corpus, [(segment, sounds.noise(1, segment.pk), Evidence(fingerprint=b"\0\0"))])
    assert flags() == [*[[]] * 5, ["duplicate_text"]]
