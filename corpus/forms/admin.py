"""The forms of a corpus's admins."""

import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from corpus.models import Corpus, Role
from corpus.text.written import clean

COMMAS = re.compile(r"[,،，、\r\n]")
MAX_ITEMS = 100
MAX_ITEM_LENGTH = 50
MAX_GLOSSARY_ENTRIES = 500


def split(text: str) -> list[str]:
    """The distinct items of a list written with commas or on lines."""
    return list(dict.fromkeys(filter(None, map(clean, COMMAS.split(text)))))


def line() -> forms.TextInput:
    return forms.TextInput({"dir": "auto", "placeholder": " "})


def box(rows: int) -> forms.Textarea:
    return forms.Textarea({"dir": "auto", "placeholder": " ", "rows": rows})


class ListField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        items = split(super().clean(value))
        if len(items) > MAX_ITEMS or any(len(item) > MAX_ITEM_LENGTH for item in items):
            message = _("Give at most %(items)s, of up to %(length)s characters each.")
            raise ValidationError(message % {"items": MAX_ITEMS, "length": MAX_ITEM_LENGTH})
        return items


class GlossaryField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return "\n".join(f"{e['preferred']} = {', '.join(e['variants'])}" for e in value)

    def clean(self, value: Any) -> list[dict[str, Any]]:
        lines = enumerate(super().clean(value).splitlines(), 1)
        entries = [self._entry(number, text) for number, text in lines if clean(text)]
        if len(entries) > MAX_GLOSSARY_ENTRIES:
            message = _("A glossary holds at most %(entries)s entries.")
            raise ValidationError(message % {"entries": MAX_GLOSSARY_ENTRIES})
        return entries

    def _entry(self, number: int, text: str) -> dict[str, Any]:
        preferred, _equals, variants = text.partition("=")
        if not (clean(preferred) and split(variants)):
            message = _("Line %(number)s needs a spelling, then =, then the spellings it replaces.")
            raise ValidationError(message % {"number": number})
        return {"preferred": clean(preferred), "variants": split(variants)}


class CorpusForm(forms.Form):
    """Each field sets the corpus's attribute of the same name."""

    def __init__(self, corpus: Corpus, data: Any = None) -> None:
        super().__init__(data, initial=vars(corpus).copy())
        self.corpus = corpus

    def save(self) -> None:
        # Only these columns are written, because a worker may be setting others.
        Corpus.objects.filter(pk=self.corpus.pk).update(**self.cleaned_data)


class SettingsForm(CorpusForm):
    title = forms.CharField(label=_("Title"), max_length=200, required=False, widget=line())
    description = forms.CharField(
        label=_("Description"),
        help_text=_("What the speech is, and what it will be used for."),
        max_length=5000,
        required=False,
        widget=box(4),
    )
    dialects = ListField(
        label=_("Dialects"), help_text=_("Separated by commas."), required=False, widget=line()
    )
    licence = forms.CharField(
        label=_("Licence of the corpus"), max_length=100, required=False, widget=line()
    )
    contribution_licence = forms.CharField(
        label=_("Licence of contributions"),
        help_text=_("If you change it, everyone is asked to agree again."),
        max_length=100,
        widget=line(),
    )
    is_public = forms.BooleanField(
        label=_("Anyone may see the overview"),
        help_text=_("Audio and transcripts stay for members only."),
        required=False,
    )
    open_sign_up = forms.BooleanField(
        label=_("Anyone may join as a volunteer"),
        help_text=_("Otherwise people join by invitation."),
        required=False,
    )

    def clean_dialects(self) -> list[str]:
        dialects = self.cleaned_data["dialects"]
        if dialects == split(", ".join(self.corpus.dialects)):
            return self.corpus.dialects  # an imported name may itself hold a comma
        used = self.corpus.tallies.filter(segments__gt=0).values_list("dialect", flat=True)
        removed = set(self.corpus.dialects) - set(dialects)
        uncut = self.corpus.recordings.filter(dialect__in=removed).exclude(cut_until_ms=None)
        if lost := sorted(removed & {*used, *uncut.values_list("dialect", flat=True).distinct()}):
            message = _("Segments still have these dialects: %(dialects)s.")
            raise ValidationError(message % {"dialects": ", ".join(lost)})
        return dialects

    def clean_open_sign_up(self) -> bool:
        if self.cleaned_data["open_sign_up"] and not self.cleaned_data["is_public"]:
            raise ValidationError(_("People join from the overview, so let anyone see it too."))
        return self.cleaned_data["open_sign_up"]

    def save(self) -> None:
        super().save()
        kept = self.cleaned_data["dialects"]
        if removed := set(self.corpus.dialects) - set(kept):
            rules = {name: own for name, own in self.corpus.policy.items() if name not in removed}
            Corpus.objects.filter(pk=self.corpus.pk).update(policy=rules)
            for member in self.corpus.memberships.exclude(dialects=[]):
                member.dialects = [dialect for dialect in member.dialects if dialect in kept]
                member.save(update_fields=["dialects"])


class GuidelinesForm(CorpusForm):
    guidelines = forms.CharField(
        label=_("Guidelines"),
        help_text=_("In Markdown. Put examples between backticks. Leave empty for general ones."),
        max_length=20_000,
        required=False,
        widget=box(10),
    )
    glossary = GlossaryField(
        label=_("Glossary"),
        help_text=_("One entry a line, the preferred spelling first: OK = okay, okey"),
        max_length=50_000,
        required=False,
        widget=box(5),
    )
    tags = ListField(
        label=_("Tags"),
        help_text=_("Separated by commas. Volunteers insert them in brackets: [noise]"),
        required=False,
        widget=line(),
    )

    def clean_tags(self) -> list[str]:
        tags = [tag.strip("[]") for tag in self.cleaned_data["tags"]]
        if not all(re.fullmatch(r"[^\s\[\]]+", tag) for tag in tags):
            raise ValidationError(_("A tag is one word, with no spaces."))
        return list(dict.fromkeys(tags))


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(label=_("Role"), choices=Role.choices, coerce=int)


class InvitationForm(RoleForm):
    uses = forms.IntegerField(label=_("Number of people"), min_value=1, max_value=1000, initial=1)
