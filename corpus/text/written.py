"""Text as people wrote it."""

import re

# Controls that are not white space, the byte order mark, and halves of surrogate pairs.
_UNSTORABLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufeff\ud800-\udfff]")

ARABIC_VARIETIES = frozenset(
    "ar ara arb aao abh abv acm acq acw acx acy adf aeb aec afb ajp apc apd arq ars ary arz auz "
    "avl ayh ayl ayn ayp pga shu ssh".split()
)
_RTL_LANGUAGES = ARABIC_VARIETIES | frozenset(
    "aii arc azb bal bqi ckb div dv fa fas glk he heb iw kas ks lrc mzn nqo pes pnb prs ps pus "
    "rhg sd sdh skr snd syr ug uig ur urd yi yid".split()
)
_RTL_SCRIPTS = frozenset({"adlm", "arab", "aran", "hebr", "mand", "nkoo", "rohg", "syrc", "thaa"})


def clean(text: str) -> str:
    """The one change made to stored text: a single line with single plain spaces.

    Control characters and lone surrogates go. All else stays, joiners and direction marks too.
    """
    if text.isprintable() and "  " not in text:  # nearly all text; this is several times faster
        return text.strip()
    return " ".join(_UNSTORABLE.sub("", text).split())


def visible(text: str) -> str:
    """Without joiners and direction marks, which keyboards and pasting add unseen."""
    text = clean(text)
    return text if text.isprintable() else clean("".join(filter(str.isprintable, text)))


def subtags(language: str) -> tuple[str, str]:
    """The language and script ("" if unnamed) of a tag such as `ar-EG` or `pa_Arab_PK`."""
    first, *rest = language.strip().lower().replace("_", "-").split("-")
    return first, rest[0] if rest and len(rest[0]) == 4 and rest[0].isalpha() else ""


def common_code(language: str) -> str:
    """The code by which models, word lists and captions know it: `ar` for `arz` or `ar-EG`."""
    code, _ = subtags(language)
    return "ar" if code in ARABIC_VARIETIES else "en" if code == "eng" else code


def direction(language: str) -> str:
    """`rtl` or `ltr` for a language tag. A script named in the tag decides."""
    code, script = subtags(language)
    right_to_left = script in _RTL_SCRIPTS if script else code in _RTL_LANGUAGES
    return "rtl" if right_to_left else "ltr"
