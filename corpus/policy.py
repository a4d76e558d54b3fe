"""What a corpus lets in, what labels it and what settles it. A dialect can override any of it."""

from dataclasses import Field, dataclass, field, fields
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from corpus import corpora, jobs
from corpus.errors import Refusal
from corpus.models import Corpus

SEGMENT_RULES = ("libriheavy", "libriheavy-overlap", "gigaspeech")
SPARE_LETTERS = 20  # one word may be quick


def _number(default: float, label: Any, most: float | None = None) -> Any:
    form = forms.FloatField(label=label, min_value=0, max_value=most, required=False)
    return field(default=default, metadata={"form": form})


def _text(label: Any) -> Any:
    return field(default="", metadata={"form": forms.CharField(label=label, required=False)})


def _choice(choices: tuple[str, ...], label: Any) -> Any:
    form = forms.ChoiceField(label=label, choices=[(c, c) for c in ("", *choices)], required=False)
    return field(default=choices[0], metadata={"form": form})


def _date(label: Any) -> Any:
    form = forms.DateField(label=label, input_formats=["%Y-%m-%d", "%Y%m%d"], required=False)
    return field(default="", metadata={"form": form})


@dataclass(frozen=True)
class Policy:
    """A limit of 0 is no limit. Lists are separated by commas."""

    model: str = _text(_("Model that labels the audio"))

    # Screening: whole files, before any model runs.
    allowed_ids: str = _text(_("Only these videos or channels"))
    blocked_ids: str = _text(_("Never these videos or channels"))
    licences: str = _text(_("Only licences whose name holds one of these"))
    published_from: str = _date(_("Published on or after"))
    published_until: str = _date(_("Published on or before"))
    min_file_seconds: float = _number(0, _("Shortest file, in seconds"))
    max_file_seconds: float = _number(0, _("Longest file, in seconds"))

    # Selection: segments that people have not settled.
    min_seconds: float = _number(0.1, _("Shortest segment, in seconds"))
    max_seconds: float = _number(60, _("Longest segment, in seconds"))
    min_confidence: float = _number(0.4, _("Lowest mean confidence of the model"), 1)
    min_speech: float = _number(0.05, _("Smallest share of a segment that is speech"), 1)
    min_language: float = _number(0.05, _("Lowest probability of the corpus's language"), 1)
    min_own_script: float = _number(0.3, _("Smallest share of letters in the corpus's script"), 1)
    min_letters_a_second: float = _number(1, _("Slowest speech, in letters a second"))
    max_letters_a_second: float = _number(30, _("Fastest speech, in letters a second"))
    max_loop: float = _number(8, _("Most times that a phrase is said in a row"))
    max_same_text: float = _number(5, _("Most segments with one text in one source"))
    max_same_audio: float = _number(1, _("Keep only one copy of the same audio (1 or 0)"), 1)

    # Audio with text. A cap of 0 lets only exact matches pass.
    segment_rules: str = _choice(SEGMENT_RULES, _("Rules that cut audio by its text"))
    wer_cap: float = _number(4, _("Highest validation WER that passes, in percent"), 100)
    strict_wer_cap: float = _number(0, _("The same for the cleanest subsets"), 100)
    write_back: float = _number(0, _("Add fillers and repeats to given text (1 or 0)"), 1)

    # Review: when people's answers settle a segment.
    spot_checks: float = _number(10, _("Trusted answers that are heard again, in percent"), 100)
    max_listeners: float = _number(5, _("Most listeners before a moderator decides"))
    max_skips: float = _number(5, _("Most skips before a moderator decides"))

    def is_too_fast(self, letters: int, seconds: float) -> bool:
        return 0 < self.max_letters_a_second * seconds < letters - SPARE_LETTERS


SETTINGS: dict[str, Field[Any]] = {setting.name: setting for setting in fields(Policy)}


def of(corpus: Corpus, dialect: str = "") -> Policy:
    given = {"model": corpus.model, **corpus.policy.get("", {}), **corpus.policy.get(dialect, {})}
    return Policy(**given)


def change(corpus: Corpus, values: dict[str, str], *, dialect: str = "") -> None:
    """Set values as typed, where "" restores the default, and select the segments anew."""
    parsed = {name: _parse(name, text) for name, text in values.items()}
    with corpora.locked(corpus):
        corpora.add_dialects(corpus, {dialect})
        if not dialect and "model" in parsed:
            corpus.model = str(parsed.pop("model"))
        merged = corpus.policy.get(dialect, {}) | parsed
        corpus.policy[dialect] = {name: value for name, value in merged.items() if value != ""}
        corpus.save(update_fields=["model", "policy"])
        jobs.ensure(corpus, "reselect")


def _parse(name: str, text: str) -> float | str:
    if name not in SETTINGS:
        raise Refusal(f"There is no setting called {name!r}. There are: {', '.join(SETTINGS)}.")
    try:
        value = SETTINGS[name].metadata["form"].clean(text)
    except ValidationError as error:
        raise Refusal(f"{name}={text}: {' '.join(error.messages)}") from error
    if name == "model":
        return corpora.model_name(value)
    return value if isinstance(value, float) else str(value or "")
