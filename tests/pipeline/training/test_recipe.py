"""Every stage at a tiny size, and the exports through sherpa-onnx: they share trained models."""

import shutil
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from corpus.errors import Refusal
from corpus.speech import SAMPLE_RATE
from pipeline import recognisers
from pipeline.recognisers.transducer.files import Files
from pipeline.recognisers.transducer.tokens import Tokens
from pipeline.recognisers.words import IMPOSSIBLE
from pipeline.training import evaluation, export, features, recipe, refinement
from pipeline.training.tasks import Transcribing, plan_for
from tests.pipeline.training.whistles import PAUSE_S, SETTINGS, WORD_S, examples, whistle

WORDS, WRITTEN = ["up", "low", "down", "high"], "Up low, down high."
LEARNT = 20  # WER; generous, as another processor rounds otherwise and so trains another model


@pytest.fixture(scope="module")
def labellers(pools, tmp_path_factory):
    curves = {}

    def keep(progress):
        curves[progress.stage] = progress.curve

    models = list(recipe.vietasr(*pools, tmp_path_factory.mktemp("vietasr"), SETTINGS, keep))
    return *models, curves["pretraining"]


@pytest.fixture(scope="module")
def multi(pools, tmp_path_factory):
    settings = replace(SETTINGS, dialects=True, written=True, steps=300)
    return recipe.supervised(pools[1], pools[2], tmp_path_factory.mktemp("multi"), settings)


def changed(pool, folder, **fields):
    return features.write((replace(u, **fields) for u in pool), pool.features_file, folder)


def load(folder):
    return recognisers.load(str(folder), folder)


def texts(words):
    return [word.text for word in words]


def test_iter0_pretraining_and_iter1_each_learn(labellers):
    iter0, iter1, pretraining = labellers

    assert iter0.curve[0].dev["wer"] > 70
    assert iter0.dev.wer < LEARNT
    assert pretraining[-1].loss < 0.8 * pretraining[0].loss
    assert iter1.dev.wer < LEARNT


def test_iter1_begins_from_the_pretrained_encoder(labellers, pools):
    path = labellers[1].folder.parents[1] / "pretraining" / "encoder.safetensors"
    pieces = export.read(labellers[1].folder)[1]
    task = Transcribing(pools[0], SETTINGS.preset, plan_for(SETTINGS), pieces, pools[2], path)

    torch.testing.assert_close(dict(task.model().encoder.state_dict()), load_file(path))


def test_weak_labels_teach_a_new_model_and_a_round_drops_the_wrong_ones(labellers, pools, tmp_path):
    _, unlabelled, dev = pools
    blank = changed(unlabelled, tmp_path / "blank", text="")
    labelled = list(refinement.relabelled(labellers[0].folder, blank, lambda h: h.confidence > 0.5))
    spoilt = [replace(u, text=f"{u.text} down", is_selected=True) for u in labelled[:20]]
    settled = [replace(u, text=f"{u.text} up", is_checked=True) for u in list(unlabelled)[20:23]]
    rows = spoilt + settled + labelled[23:]
    weak = features.write(rows, blank.features_file, tmp_path / "weak")

    r0, r1 = refinement.rounds(weak, dev, tmp_path, SETTINGS, rounds=1)

    kept = features.Pool(tmp_path / "r1" / "pool")
    assert max(r0.dev.wer, r1.dev.wer) < 2 * LEARNT
    assert r1.hours == pytest.approx(sum(u.duration_s for u in kept) / 3600)
    assert r1.segments > len(weak) / 2
    assert len({u.id for u in kept} & {u.id for u in spoilt}) < len(spoilt) / 3
    assert [u for u in kept if u.is_checked] == settled  # though no model hears them so


def test_one_model_learns_dialects_case_and_punctuation(multi, pools):
    scores = evaluation.evaluate(multi.folder, pools[2])

    assert scores == multi.dev
    assert max(scores.wer, scores.routing.given_wer, scores.written_wer) < LEARNT
    assert scores.routing.confusion["plain"]["plain"] >= 18
    assert scores.routing.confusion["far north"]["far north"] >= 18
    assert scores.routing.by_length["under 3 s"][1] == 40


def test_sherpa_onnx_hears_what_the_network_did(multi, pools):
    said = list(examples(40, seed=2))
    heard = load(multi.folder).hear([example.audio() for example in said], "en")
    own = {
        h.utterance.id: h for h in evaluation.decode(*export.read(multi.folder), pools[2], pools[2])
    }

    same = [
        (" ".join(texts(one.words)), one.dialect) == (own[example.id].text, own[example.id].dialect)
        for example, one in zip(said, heard, strict=True)
    ]
    assert sum(same) >= 38  # in torch they were padded to one length


def test_a_dialect_can_be_given(multi):
    clip = whistle(WORDS, "far north")
    [predicted], [told] = (load(multi.folder).hear([clip], "en", d) for d in ("", "Far North"))

    assert texts(predicted.words) == texts(told.words) == WRITTEN.split()
    assert predicted.dialect == told.dialect == "far north"
    assert load(multi.folder).hear([clip], "en", "plain")[0].dialect == "plain"


def test_being_told_the_dialect_that_it_would_name_changes_nothing(multi, pools):
    own, told = (
        list(evaluation.decode(*export.read(multi.folder), pools[2], pools[2], given=given))
        for given in (False, True)
    )
    for one, other in zip(own, told, strict=True):
        assert other.dialect == (one.dialect and one.utterance.dialect)
        assert one.text == other.text or one.dialect != other.dialect


@pytest.mark.parametrize("repeats", [1, 22])
def test_words_are_timed_even_in_a_clip_too_long_to_hear_at_once(labellers, repeats):
    said, recogniser = WORDS * repeats, load(labellers[0].folder)
    clip = whistle(said)
    [heard] = recogniser.transcribe([clip], "en")
    aligned = recogniser.align(clip, " ".join(said).upper(), "en")

    assert len(heard) == pytest.approx(len(said), rel=0.25)
    assert texts(aligned) == [word.upper() for word in said]
    for number, word in enumerate(heard if repeats == 1 else aligned):
        middle_ms = 1000 * (PAUSE_S + WORD_S / 2 + number * (WORD_S + PAUSE_S))
        assert abs((word.start_ms + word.end_ms) / 2 - middle_ms) < 300
    assert np.median([word.confidence for word in heard]) > 0.5


@pytest.mark.parametrize("samples", [0, 100, SAMPLE_RATE])
def test_a_clip_of_any_length_keeps_its_words_inside_it(labellers, samples):
    clip, recogniser = whistle(WORDS)[:samples], load(labellers[0].folder)
    words = recogniser.transcribe([clip], "en")[0] + recogniser.align(clip, "up ۞ low", "en")
    assert all(0 <= word.start_ms <= word.end_ms <= samples // 16 for word in words)


def test_the_true_text_scores_best_and_a_wrong_word_is_doubted(labellers, multi):
    others = "Up low, high.", "Up high. down high.", "Up low, down high. Up", "", "up " * 300
    for model in labellers[0], multi:
        true, *wrong = load(model.folder).score(whistle(WORDS), [WRITTEN, *others], "en")
        assert true > max(wrong) + 1
        assert wrong[-1] == IMPOSSIBLE
        words = load(model.folder).align(whistle(WORDS), "Up high. down high.", "en")
        assert min(words, key=lambda word: word.confidence) == words[1]


@pytest.fixture
def published(multi, tmp_path):
    """As icefall's users lay a model out: in capitals, and without its SentencePiece model."""
    folder = tmp_path / "published"
    (folder / "exp").mkdir(parents=True)
    (folder / "data" / "lang_bpe").mkdir(parents=True)
    for part in "encoder", "decoder", "joiner":
        shutil.copy(multi.folder / f"{part}.onnx", folder / "exp" / f"{part}-epoch-9-avg-1.onnx")
        (folder / "exp" / f"{part}-epoch-9-avg-1.int8.onnx").write_text("not this one")
    tokens = (multi.folder / "tokens.txt").read_text().replace("dialect:far%20north", "EGY")
    (folder / "data" / "lang_bpe" / "tokens.txt").write_text(tokens + "#0 99\n", newline="\r\n")
    return folder


def test_a_published_model_is_fetched_by_name_with_only_the_files_it_needs(
    published, tmp_path, monkeypatch
):
    names = [str(path.relative_to(published)) for path in published.rglob("*.*")]
    snapshot = tmp_path / "snapshot"

    def download(name, allow_patterns, local_files_only=False):
        wanted = huggingface_hub.utils.filter_repo_objects(names, allow_patterns=allow_patterns)
        for file in () if local_files_only else wanted:
            (snapshot / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(published / file, snapshot / file)
        return snapshot

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda name: names)
    recogniser, clip = recognisers.load("someone/zipformer", tmp_path), whistle(WORDS, "far north")

    [heard] = recogniser.hear([clip], "en")
    assert (heard.dialect, texts(heard.words)) == ("EGY", WRITTEN.split())
    true, wrong = recogniser.score(clip, [WRITTEN, "Up low, high."], "en")
    assert true > wrong
    assert not list(snapshot.rglob("*.int8.onnx"))


@pytest.mark.parametrize(
    ("damaged", "content"),
    [
        ("encoder*1.onnx", "<html>"),
        ("joiner*1.onnx", ""),
        ("tokens.txt", "<blk> 0\n"),
        ("tokens.txt", "?"),
    ],
)
def test_a_damaged_transducer_is_refused_before_sherpa_onnx_ends_the_process(
    published, damaged, content
):
    next(published.rglob(damaged)).write_text(content)
    with pytest.raises(Refusal, match=f"{published} cannot be loaded"):
        load(published)


def test_a_pool_without_speech_texts_or_dialects_is_refused(pools, tmp_path):
    checked, _, dev = pools
    empty = features.prepare([], tmp_path / "empty")
    cases = (
        (empty, dev, "any text"),
        (checked, empty, "needs a dev set"),
        (changed(checked, tmp_path / "blank", text=" "), dev, "any text"),
        (changed(checked, tmp_path / "one", dialect="one"), dev, "two dialects"),
    )
    for number, (*given, cause) in enumerate(cases):
        with pytest.raises(Refusal, match=cause):
            recipe.supervised(*given, tmp_path / str(number), replace(SETTINGS, dialects=True))
    with pytest.raises(Refusal, match="needs unlabelled speech"):
        next(recipe.vietasr(checked, empty, dev, tmp_path, SETTINGS))


def test_tags_are_told_from_dialects_and_from_punctuation(tmp_path):
    names = "<blk> <unk> [noise] [...] <> <|EGY|> [SAU] <dialect:sil> <dialect:%D9%85%D8%B5%D8%B1>"
    path = tmp_path / "tokens.txt"
    path.write_text("".join(f"{name} {number}\n" for number, name in enumerate(names.split())))
    tokens = Tokens(Files(path, path, path, path))

    assert list(tokens.dialects.values()) == ["EGY", "SAU", "sil", "مصر"]
    assert tokens.read([2, 3]) == [("[...]", [1])]
