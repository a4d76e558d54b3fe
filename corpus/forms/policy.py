"""Creating a corpus, and choosing its models and rules."""

import copy
import re
from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings
from django.conf.locale import LANG_INFO
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from corpus import corpora, jobs, policy, trained
from corpus.errors import Refusal
from corpus.formats.roots import for_pages
from corpus.forms.admin import ListField, line
from corpus.models import Corpus
from corpus.templatetags.display import language_title
from corpus.text.written import clean

HUB_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,95}/[A-Za-z0-9][\w.-]{0,95}", re.ASCII)
SECTIONS = {  # the setting with which each begins
    "model": _("Models"),
    "allowed_ids": _("Screening of whole files"),
    "min_seconds": _("Selection of segments"),
    "segment_rules": _("Audio with text"),
    "spot_checks": _("Review"),
}
REVIEW_STYLES = {
    "": (_("Balanced: a proven volunteer may settle a segment alone"), {}),
    "careful": (_("Careful: two people hear every segment"), {"spot_checks": 100.0}),
}


def check_model(name: str) -> None:
    """A page may name only what its admin could import, and none of the server's other folders."""
    is_folder = name.startswith("/") and for_pages(settings.IMPORT_ROOTS).allows(name)
    if is_folder and Path(name).is_dir():
        return
    if not HUB_NAME.fullmatch(name) or Path(name).exists():
        raise ValidationError(
            _("Give a hub name such as openai/whisper-small, or a folder in an import root.")
        )


def _model(label: Any, help_text: Any) -> forms.CharField:
    widget = forms.TextInput({"dir": "ltr"})
    return forms.CharField(
        label=label, help_text=help_text, max_length=500, required=False, widget=widget
    )


def _labeller() -> forms.CharField:
    return _model(_("Model that labels the audio"), _("Empty: the best one for the language."))


def _second_opinion() -> forms.CharField:
    return _model(_("Second model"), _("Optional. Where the two disagree, people listen first."))


class NewCorpusForm(forms.Form):
    title = forms.CharField(label=_("Title"), max_length=200, widget=line())
    language = forms.CharField(
        label=_("Language"),
        help_text=_("A tag such as en, ar or pt-BR. Leave it empty to have it detected."),
        required=False,
        widget=forms.TextInput({"list": "languages", "dir": "ltr", "autocomplete": "off"}),
    )
    dialects = ListField(
        label=_("Dialects"), help_text=_("Separated by commas."), required=False, widget=line()
    )
    licence = forms.CharField(
        label=_("Licence of the corpus"), max_length=100, required=False, widget=line()
    )
    review = forms.ChoiceField(
        label=_("Review"),
        choices=[(name, label) for name, (label, _rules) in REVIEW_STYLES.items()],
        required=False,
    )
    model = _labeller()
    second_model = _second_opinion()
    name = forms.RegexField(
        f"^{corpora.NAME.pattern}$",
        label=_("Short name"),
        help_text=_("For addresses: Latin letters, digits, - and _. Empty: made from the title."),
        required=False,
        strip=True,
        widget=forms.TextInput({"dir": "ltr"}),
    )

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        for name in "model", "second_model":
            self.fields[name].validators.append(check_model)

    @property
    def languages(self) -> list[tuple[str, str]]:
        return [(tag, language_title(tag)) for tag in LANG_INFO if "-" not in tag]

    def clean_language(self) -> str:
        try:
            return self.cleaned_data["language"] and corpora.language_tag(
                self.cleaned_data["language"]
            )
        except Refusal as refusal:
            raise ValidationError(_("Use a tag such as en, ar or pt-BR.")) from refusal

    def clean_name(self) -> str:
        taken = set(Corpus.objects.values_list("name", flat=True))
        if given := self.cleaned_data["name"]:
            if given in taken:
                raise ValidationError(_("Another corpus has this name."))
            return given
        stem = slugify(self.cleaned_data.get("title", ""))[:40].strip("-_") or "corpus"
        names = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2))]
        return next(name for name in names if name not in taken)

    def save(self) -> Corpus:
        given = self.cleaned_data | {"title": clean(self.cleaned_data["title"])}
        _label, rules = REVIEW_STYLES[given.pop("review")]
        return Corpus.objects.create(**given, policy={"": rules})


class PolicyForm(forms.Form):
    """A field holds what was set for this dialect; an empty one shows what applies instead."""

    def __init__(self, corpus: Corpus, dialect: str, data: Any) -> None:
        own = corpus.policy.get(dialect, {})
        if not dialect:
            own = own | {"model": corpus.model, "second_model": corpus.second_model}
        super().__init__(data, initial={name: _typed(value) for name, value in own.items()})
        self.corpus, self.dialect = corpus, dialect
        self.fields["model"] = _labeller()
        if not dialect:
            self.fields["second_model"] = _second_opinion()
        self.fields["relabel"] = forms.BooleanField(
            label=_("Label unsettled segments again with this model"), required=False
        )
        inherited = policy.of(corpus) if dialect else policy.Policy()
        for name, setting in policy.SETTINGS.items():
            field = self.fields.setdefault(name, copy.deepcopy(setting.metadata["form"]))
            shown = _typed(getattr(inherited, name))
            if isinstance(field, forms.ChoiceField):
                field.choices = [("", f"({shown})"), *list(field.choices)[1:]]  # type: ignore[arg-type]
            elif isinstance(field, forms.DateField):
                field.widget.input_type = "date"
            else:
                field.widget.attrs["placeholder"] = shown

    def remember_what_is_shown(self) -> None:
        """So that a page which was left open does not undo a promotion when it is saved."""
        if not self.is_bound or "initial-model" in self.data:
            for field in self.fields.values():
                field.show_hidden_initial = True

    def sections(self) -> list[tuple[Any, list[forms.BoundField]]]:
        found: list[tuple[Any, list[forms.BoundField]]] = []
        for field in self:
            if field.name in SECTIONS:
                found.append((SECTIONS[field.name], []))
            found[-1][1].append(field)
        return found

    def clean(self) -> None:
        for name in {"model", "second_model"} & {*self.changed_data}:
            try:
                model = self.cleaned_data.get(name, "")
                if model.startswith(f"{self.corpus.name}@") and trained.NAME.fullmatch(model):
                    trained.check_choice(model)
                elif model:
                    check_model(model)
            except ValidationError as error:
                self.add_error(name, error)
            except Refusal as refusal:
                self.add_error(name, str(refusal))

    @transaction.atomic
    def save(self) -> None:
        changes = {name: _typed(self.cleaned_data[name]) for name in self.changed_data}
        if rules := {name: text for name, text in changes.items() if name in policy.SETTINGS}:
            policy.change(self.corpus, rules, dialect=self.dialect)
        if "second_model" in changes:
            Corpus.objects.filter(pk=self.corpus.pk).update(second_model=changes["second_model"])
        if changes.keys() & {"second_model", "relabel"}:
            jobs.ensure(self.corpus, "change_models", relabel=self.cleaned_data["relabel"])


def _typed(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value or "")
