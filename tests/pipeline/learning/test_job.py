import io
import json
import shutil
from dataclasses import asdict

import pytest
from django.core.management import CommandError, call_command

from corpus import corpora, jobs, segments, trained
from corpus.errors import Refusal
from corpus.models import DialectDoubt, Fit, HeldOut, Job, Origin, Status
from corpus.text.errors import Errors
from pipeline import labellers, relabel
from pipeline.learning import job as training_job
from pipeline.learning import judging, orders, recipes
from pipeline.learning.orders import Order
from tests import crowd, make, releasing, tones

LEARNS = "--steps", "90", "--rate", "0.01", "--all-weights"


def earmark(*arguments):
    call_command(*arguments, stdout=(printed := io.StringIO()))
    return [json.loads(line) for line in printed.getvalue().splitlines()]


def texts(truths):
    for segment in truths:
        segment.refresh_from_db()
    return [segment.current.text for segment in truths]


@pytest.fixture
def checked(talks):
    """What is learnt from. Another source is dev."""
    tones.source(talks, "dev", settled=10)
    return tones.source(talks, "train", settled=30)


def test_the_cycle_mends_what_nobody_heard_and_leaves_people_s_work(talks, checked, base):
    unheard = tones.source(talks, "far", weak=6)
    imported = tones.source(talks, "given", weak=3, origin=Origin.IMPORT)
    [disputed] = tones.source(talks, "far", weak=1)
    segments.mark(disputed, status=Status.DISPUTED)
    revisions = dict(
        talks.segments.exclude(pk__in=[s.pk for s in unheard]).values_list("pk", "revision_number")
    )

    [model] = earmark("train", "talks", "--cycle", *LEARNS)

    talks.refresh_from_db()
    assert (model["name"], model["outcome"], talks.model) == ("talks@1", "promoted", "talks@1")
    assert (
        model["contest"]["rival"] == base
        and model["dev"]["wer"] < 10 < model["contest"]["rival_wer"]
    )
    assert texts(unheard) == list(unheard.values())
    assert all(s.current.model == "talks@1" and s.priority > 0 for s in unheard)
    assert revisions.items() <= set(talks.segments.values_list("pk", "revision_number"))
    assert texts(imported) == ["b"] * 3
    assert not talks.trainings.get().work_folder.exists()

    [worse] = earmark("train", "talks", "--cycle", "--steps", "1")

    talks.refresh_from_db()
    assert (worse["outcome"], worse["settings"]["base"], talks.model) == (
        "not_better",
        base,
        "talks@1",
    )
    assert {segment.revisions.count() for segment in unheard} == {2}
    assert [m["name"] for m in earmark("models", "talks")] == ["talks@1", "talks@2"]


@pytest.mark.parametrize("was_right", [False, True])
def test_imported_text_is_replaced_only_by_a_model_that_beats_it(talks, was_right):
    dev = tones.source(talks, "dev", settled=10, origin=Origin.IMPORT)
    tones.source(talks, "train", settled=30)
    imported = tones.source(talks, "given", weak=3, origin=Origin.IMPORT)
    for segment, text in dev.items() if was_right else ():
        segment.revisions.update(text=text)

    [model] = earmark("train", "talks", "--cycle", "--relabel-imported", *LEARNS)

    assert model["outcome"] == "promoted"
    assert texts(imported) == (["b"] * 3 if was_right else list(imported.values()))


def test_a_segment_that_sounds_like_another_dialect_is_marked_and_heard_sooner(talks):
    for dialect in talks.dialects:
        tones.source(talks, "dev", settled=5, dialect=dialect)
        tones.source(talks, "train", settled=20, dialect=dialect)
    [true] = tones.source(talks, "far", weak=1, dialect="North")
    [odd] = tones.source(talks, "far", weak=1, dialect="North", sounds_like="South")

    [model] = earmark("train", "talks", "--cycle", "--dialect-tags", *LEARNS)

    assert model["dev"]["routing"]["confusion"] == {"North": {"North": 5}, "South": {"South": 5}}
    assert list(DialectDoubt.objects.values_list("pk", "heard")) == [(odd.pk, "South")]
    first, second, *_ = earmark("segments", "talks", "--order", "queue")
    assert (first["id"], first["flags"], first["dialect"]) == (odd.name, ["other_dialect"], "North")
    assert (second["id"], second["flags"]) == (true.name, [])


@pytest.mark.parametrize(
    ("ours", "theirs", "wins"),
    [
        ([0] * 10, [1] * 10, True),
        ([1] * 10, [1] * 10, False),
        ([0, 1, 0, 0] * 3, [1, 0, 0, 0] * 2 + [1, 0, 1, 0], False),
        ([0] * 9, [1] * 9, False),
    ],
)
def test_a_lead_that_could_be_chance_does_not_win(ours, theirs, wins):
    pairs = [(Errors(a, 0, 0, 5), Errors(b, 0, 0, 5)) for a, b in zip(ours, theirs, strict=True)]
    assert judging.contest("new", "old", pairs).is_won == wins


def test_a_model_that_writes_nothing_does_not_beat_one_that_writes_too_much():
    assert not judging.contest("new", "old", [(Errors(0, 5, 0, 5), Errors(5, 0, 2, 5))] * 50).is_won


@pytest.fixture
def at_step(monkeypatch):
    """Have something happen when training reports a step. Gives the steps that it has taken."""
    actions, steps, report = {}, [], training_job.Run.report

    def watched(run, progress):
        if progress.stage == "training":
            steps.append(progress.done)
            actions.pop(progress.done, lambda: None)()
        report(run, progress)

    monkeypatch.setattr(training_job, "REPORT_SECONDS", 0)
    monkeypatch.setattr(training_job.Run, "report", watched)
    return actions, steps


@pytest.mark.parametrize("stop", [jobs.cancel, jobs.take_back])
def test_a_run_that_was_cancelled_or_lost_its_worker_goes_on(talks, checked, at_step, stop):
    training, (actions, steps) = orders.start(talks, Order(steps=12)), at_step
    actions[7] = lambda: stop(talks.jobs.all())

    jobs.run_job(training.job_id)
    training.refresh_from_db()
    assert (training.outcome, len(training.curve), training.job.done) == ("unfinished", 3, 500)
    jobs.retry(talks.jobs.all())
    jobs.run_job(training.job_id)

    assert steps == [*range(1, 8), *range(7, 13)]
    assert training.made.get().name == "talks@1"


def test_answers_are_scored_while_a_model_trains(talks, checked, at_step):
    training, (actions, _), pending = orders.start(talks, Order(steps=4)), at_step, []
    Fit.objects.create(corpus=talks, segment=next(iter(checked)), text="a b")
    actions[1] = lambda: jobs.enqueue(talks, "score")
    actions[2] = lambda: pending.append(Fit.objects.get().pending)
    jobs.run_job(training.job_id)
    assert pending == [False]


def test_a_takedown_stops_a_run_that_holds_the_speech_and_erases_its_copies(
    talks, checked, at_step
):
    training, (actions, steps) = orders.start(talks, Order(steps=12)), at_step
    actions[3] = lambda: releasing.withdraw(next(iter(checked)))

    jobs.run_job(training.job_id)

    training.refresh_from_db()
    assert (steps[-1], training.outcome, training.made.count()) == (3, "stopped", 0)
    assert not training.work_folder.exists()
    assert jobs.retry(talks.jobs.all()) == 0


def test_a_model_that_learnt_withdrawn_speech_is_marked_and_can_be_deleted(talks, checked, base):
    [unheard] = tones.source(talks, "far", weak=1)
    earmark("train", "talks", "--steps", "1")
    corpora.choose_models(talks, model="talks@1")
    releasing.withdraw(unheard)
    assert not talks.trainings.get().has_withdrawn

    releasing.withdraw(next(iter(checked)))

    assert judging.rival_of(talks, "") == base
    with pytest.raises(Refusal, match="learnt speech that was withdrawn"):
        corpora.choose_models(talks, second_model="talks@1")
    with pytest.raises(CommandError, match="talks@1 is in use"):
        earmark("models", "talks", "--delete", "talks@1")
    corpora.choose_models(talks, model=base)
    [record] = earmark("models", "talks", "--delete", "talks@1")
    assert record["has_withdrawn"] and not talks.trainings.get().folder.exists()
    with pytest.raises(Refusal, match="has been deleted"):
        labellers.load("talks@1")
    assert trained.next_name(talks) == "talks@2"


def test_asking_twice_starts_one_run(talks):
    assert orders.start(talks, orders.cycle(talks)) == orders.start(talks, orders.cycle(talks))
    assert talks.jobs.count() == 1


def test_too_little_speech_is_said_once_and_fails_no_later_command(talks):
    with pytest.raises(CommandError):
        earmark("train", "talks")
    assert "too little settled speech" in talks.trainings.get().problem
    assert not talks.jobs.exclude(state=Job.State.DONE).exists()


def test_a_base_that_cannot_be_tuned_fails_no_later_command(talks, checked, tmp_path):
    with pytest.raises(CommandError):
        earmark("train", "talks", "--base", str(tmp_path))
    assert "cannot be fine-tuned" in talks.trainings.get().problem
    assert not talks.jobs.exclude(state=Job.State.DONE).exists()


def test_a_run_goes_on_once_its_missing_audio_is_back(talks, checked, tmp_path):
    training = orders.start(talks, Order(steps=1))
    file = next(iter(checked)).recording.path
    shutil.move(file, tmp_path / "away")
    jobs.run_job(training.job_id)
    assert "no such file" in talks.jobs.get(state=Job.State.FAILED).error

    shutil.move(tmp_path / "away", file)
    jobs.retry_failed(talks)
    jobs.run_job(training.job_id)

    assert training.made.count() == 1


def test_the_labeller_is_not_judged_on_what_it_learnt(talks, checked):
    earmark("train", "talks", "--steps", "1")
    corpora.choose_models(talks, model="talks@1")
    new = tones.source(talks, "new", settled=12)
    for segment, *_ in checked, new:
        HeldOut.objects.create(corpus=talks, recording=segment.recording, split="dev")

    [model] = earmark("train", "talks", "--cycle")

    assert (model["dev"]["words"], model["contest"]["words"]) == (2 * 42, 2 * 12)


def test_the_cycle_for_one_dialect_has_no_tags_and_always_learns_corrections(talks):
    run = talks.trainings.create(settings=asdict(Order(text="weak", dialect_tags=True)))
    run.made.create(name="talks@1", segments=1, duration_ms=1, parameters=1, curve=[], dev={})
    talks.model = "talks@1"
    assert orders.cycle(talks, "North") == Order(text="all", dialect="North", promote=True)


def test_a_label_that_one_volunteer_confirmed_is_not_replaced(talks):
    early, late, unheard = tones.source(talks, "far", weak=3)
    member = make.member(talks, "new")

    crowd.on(early, member)
    assert relabel.queue(talks) == 2
    crowd.on(late, member)
    jobs.run_all(corpus=talks)

    assert crowd.latest(unheard).current.model == talks.model
    assert crowd.state(early) == crowd.state(late) == (Status.WEAK, "b")


def test_a_zipformer_without_the_extra_says_how_to_get_it(talks, monkeypatch):
    monkeypatch.setattr(recipes, "find_spec", lambda name: None)
    with pytest.raises(CommandError):
        earmark("refine", "talks")
    assert "pip install '.[train]'" in talks.trainings.get().problem


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--steps 0", "--steps: "),
        ("--steps many", "--steps: "),
        ("--rate nan", "--rate: "),
        ("--subset XS", "Subsets belong to a version"),
        ("--release 9", "has no version '9'"),
        ("--dialect East", "no such dialect"),
        ("--preset tiny", "--preset: This is only for"),
        ("--base talks@1", "pretrained model"),
        ("--relabel-imported", "Only a new labeller"),
    ],
)
def test_options_that_make_no_sense_start_nothing(talks, options, said):
    with pytest.raises(CommandError, match=said):
        earmark("train", "talks", *options.split())
    assert not talks.trainings.exists()


def test_a_model_that_does_not_exist_is_not_chosen(talks):
    with pytest.raises(CommandError, match="No trained model is called talks@7"):
        earmark("process", "talks", "--model", "talks@7")


def test_the_paper_s_recipe_runs_from_checked_speech_to_refined_labels(talks, checked):
    unheard = tones.source(talks, "far", weak=30)
    tiny = "--preset", "tiny", "--steps", "60"

    iter0, iter1 = earmark("train", "talks", "--recipe", "vietasr", "--promote", *tiny)

    assert (iter0["stage"], iter1["stage"], iter1["outcome"]) == ("iter0", "iter1", "promoted")
    assert iter1["data"]["sets"]["unlabelled"]["segments"] == 30
    assert sum(map(str.__eq__, texts(unheard), unheard.values())) > 25

    r0, r1 = earmark("refine", "talks", "--rounds", "1", *tiny)

    assert (r0["name"], r0["stage"], r0["segments"], r1["stage"]) == ("talks@3", "r0", 60, "r1")
    assert r1["dev"]["wer"] < 30
