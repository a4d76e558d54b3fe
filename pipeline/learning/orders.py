"""What to train. Pages, the API and commands all ask through `OrderForm`."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from corpus import corpora, jobs, releases, trained
from corpus.errors import Refusal
from corpus.forms.policy import check_model
from corpus.models import Corpus, Training, User
from corpus.releases import subsets
from pipeline import language, recognisers
from pipeline.training.presets import PRESETS

RECIPES = {
    "finetune": _("Fine-tune a pretrained model"),
    "vietasr": _("VietASR labeller"),
    "zipformer": _("Zipformer from random weights"),
    "refine": _("Noisy-student rounds"),
}
TEXTS = {
    "checked": _("Settled text"),
    "weak": _("Weak labels"),
    "all": _("Settled text and weak labels"),
}
DEFAULT_TEXT = {"finetune": "checked", "vietasr": "checked", "zipformer": "weak", "refine": "all"}
ZIPFORMERS = {"vietasr", "zipformer", "refine"}
ONLY_FOR = {
    "base": {"finetune"},
    "rate": {"finetune"},
    "all_weights": {"finetune"},
    "preset": ZIPFORMERS,
    "written": ZIPFORMERS,
    "share_sources": {"vietasr"},
    "rounds": {"refine"},
}
SUBSETS = [name for name in subsets.NAMES if not name.startswith("test")]


@dataclass(frozen=True)
class Order:
    """The fields are described in `OrderForm`."""

    recipe: str = "finetune"
    base: str = ""
    text: str = ""
    release: str = ""
    subset: str = ""
    dialect: str = ""
    preset: str = "small"
    rounds: int = 4
    steps: int = 0
    rate: float = 0
    seed: int = 0
    processes: int = 0
    precision: str = "auto"
    dialect_tags: bool = False
    written: bool = False
    all_weights: bool = False
    share_sources: bool = False
    promote: bool = False
    relabel_imported: bool = False


def _choice(label: Any, choices: Any, **more: Any) -> forms.ChoiceField:
    pairs = choices.items() if isinstance(choices, dict) else zip(choices, choices, strict=True)
    return forms.ChoiceField(label=label, choices=[("", "–"), *pairs], required=False, **more)


def _count(label: Any, most: int, least: int = 1) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=least, max_value=most, required=False)


def _name(label: Any) -> forms.CharField:
    widget = forms.TextInput({"dir": "ltr"})
    return forms.CharField(label=label, max_length=500, required=False, widget=widget)


def _switch(label: Any) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False)


class OrderForm(forms.Form):
    """What is left empty takes its default."""

    recipe = _choice(_("Recipe"), RECIPES)
    base = _name(_("Pretrained model to start from"))
    text = _choice(_("Text to learn from"), TEXTS)
    release = _name(_("Version, in place of today's text"))
    subset = _choice(_("Subset of that version"), SUBSETS)
    dialect = _name(_("Only this dialect"))
    preset = _choice(_("Size of the Zipformer"), list(PRESETS))
    rounds = _count(_("Noisy-student rounds"), 20)
    steps = _count(_("Steps for each stage"), 10_000_000)
    rate = forms.FloatField(label=_("Learning rate"), min_value=0, max_value=1, required=False)
    seed = _count(_("Seed"), 2**31 - 1, least=0)
    processes = _count(_("Processes, or GPUs"), 16)
    precision = _choice(_("Number format"), ["no", "bf16", "fp16"])
    dialect_tags = _switch(_("Learn to tell the dialects apart"))
    written = _switch(_("Learn case and punctuation"))
    all_weights = _switch(_("Tune every weight, not only adapters"))
    share_sources = _switch(_("Let checked and unlabelled speech share sources"))
    promote = _switch(_("If it beats the labeller, label unsettled segments again"))
    relabel_imported = _switch(_("Replace imported text too, if it beats that"))

    def __init__(self, corpus: Corpus, data: Any, *, any_folder: bool = False) -> None:
        super().__init__(data)
        self.corpus = corpus
        if not any_folder:
            self.fields["base"].validators = [*self.fields["base"].validators, check_model]

    def clean(self) -> None:
        given = {name: value for name, value in self.cleaned_data.items() if value}
        self.order = order = Order(**given)
        for name, recipes in ONLY_FOR.items():
            if name in given and order.recipe not in recipes:
                self.add_error(name, _("This is only for: %s.") % ", ".join(sorted(recipes)))
        if trained.NAME.fullmatch(order.base):
            self.add_error("base", _("Start from a pretrained model, not from one trained here."))
        if order.subset and not order.release:
            self.add_error("subset", _("Subsets belong to a version. Name one."))
        if order.dialect not in ("", *self.corpus.dialects):
            self.add_error("dialect", _("The corpus has no such dialect."))
        if order.dialect_tags and (order.dialect or len(self.corpus.dialects) < 2):
            self.add_error("dialect_tags", _("That takes two dialects or more."))
        if order.relabel_imported and not order.promote:
            self.add_error("relabel_imported", _("Only a new labeller replaces any text."))
        try:
            if order.release:
                releases.named(self.corpus, order.release)
        except Refusal as refusal:
            self.add_error("release", str(refusal))


def cycle(corpus: Corpus, dialect: str = "", relabel_imported: bool = False) -> Order:
    """What made the present labeller, again with today's text; or else fine-tuning it."""
    if dialect not in ("", *corpus.dialects):
        raise Refusal(_("The corpus has no such dialect."))
    model = trained.named(language.model_for(corpus, dialect))
    last = Order(**model.training.settings) if model else Order()
    return replace(
        last,
        text="all" if last.text == "weak" else last.text,  # or no correction would reach it
        release="",
        subset="",
        dialect=dialect,
        dialect_tags=last.dialect_tags and not dialect,
        promote=True,
        relabel_imported=relabel_imported,
    )


def start(corpus: Corpus, order: Order, *, by: User | None = None) -> Training:
    """Queue it, unless the same is waiting or under way."""
    with corpora.locked(corpus):
        text = order.text or ("all" if order.subset else DEFAULT_TEXT[order.recipe])
        order = replace(order, text=text)
        if order.recipe == "finetune":
            base = corpora.model_name(order.base) or pretrained(corpus, order.dialect)
            order = replace(order, base=base)
        under_way = corpus.trainings.filter(job__state__in=jobs.UNFINISHED)
        if same := next((t for t in under_way if Order(**t.settings) == order), None):
            return same
        training = corpus.trainings.create(settings=asdict(order), created_by=by)
        training.job = jobs.enqueue(corpus, "train", training=training.pk)
        training.save(update_fields=["job"])
    return training


def pretrained(corpus: Corpus, dialect: str) -> str:
    """The labeller, or what it was made from. Each cycle starts there, so no drift adds up."""
    name = language.model_for(corpus, dialect)
    if model := trained.named(name):
        return model.training.settings["base"] or recognisers.default_model(corpus.language)
    return name
