"""Rules that find personal information in a transcript, written in digits or said in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

import regex

from corpus.text import arabic, spoken_numbers
from corpus.text.spoken_numbers import NUMBER_WORDS, Run, plain


class Kind(StrEnum):
    PHONE = "phone"
    EMAIL = "email"
    CARD = "card"  # a payment card or bank account
    IDENTITY = "identity"


@dataclass(frozen=True, slots=True)
class Finding:
    """Personal information at `text[start:end]`."""

    kind: Kind
    start: int
    end: int


def _cues(english: str, arabic_stems: str) -> re.Pattern[str]:
    """Whole English words, and Arabic ones with whatever is attached to them."""
    return re.compile(rf"\b(?:{'|'.join(english.split())})\b|{'|'.join(arabic_stems.split())}")


# Words that say what a number close by is. The first kind that matches wins.
_CUES = {
    Kind.IDENTITY: _cues(
        r"passport ssn social identity identification id i\sd licen[cs]e insurance nhs",
        r"هوي[هت] جواز باسبور قومي وطني مدني اقام[هت] رخص[هت] بطاق\w+\s(?:ال)?(?:شخصي|تعريف)",
    ),
    Kind.CARD: _cues(
        "card visa mastercard amex account iban routing", "بطاق[هت] فيزا كارت حساب ايبان"
    ),
    Kind.PHONE: _cues(
        "(?:tele)?phone tel mobile cell(?:phone)? call dial ring text fax whatsapp reach contact "
        r"(?:my|his|her|your|our|their)\snumber number\sis",
        r"رقم نمر[هت] هاتف تلي?فون جوال موبايل محمول اتصل تصال واتس كلمن[يا] تواصل",
    ),
}
_MAIL_CUE = _cues(
    "e?mail(?:s|ed|ing)? address write send contact reach message",
    "ايميل بريد راسل ابعت ارسل تواصل",
)
_PROVIDER = "g ?mail|hot ?mail|yahoo|outlook|icloud|aol|proton ?mail|جي ?ميل|هوت ?ميل|ياهو|اوت ?لوك"
_DOT = "dot|دوت|نقطه"
_SPOKEN_ADDRESS = re.compile(
    rf"(?<!\S)(?P<name>\S+(?: (?:{_DOT}|underscore|dash|اندرسكور) \S+){{0,4}}) (?:at|ات|@) "
    rf"(?!\S+ (?:at|ات) )(?:(?P<provider>{_PROVIDER})(?: (?:{_DOT}) \S+){{0,2}}"
    rf"|(?:\S+ ){{1,3}}?(?:{_DOT}) \S+(?: (?:{_DOT}) \S+){{0,2}})(?!\S)"
)
_MARKS = r"\u200e\u200f\u202a-\u202e\u2066-\u2069"  # of direction, which Arabic text puts anywhere
_WRITTEN_ADDRESS = re.compile(
    rf"(?<![\w.+-])[\w.+-][\w.+{_MARKS}-]{{0,63}} ?[@＠] ?[\w{_MARKS}-]{{1,63}}"
    rf"(?:\.[\w{_MARKS}-]{{1,63}}){{0,4}}\.[{_MARKS}]?[^\W\d_]{{2,24}}"
)
# What stands before "at" when the rest is a web site or an employer.
_NOT_A_NAME = frozenset(
    "us me him her them it you out up online available found more site website page work works "
    "worked working job look is are was account".split()
)
_TOKEN = regex.compile(r"\d+|[\p{L}\p{M}]+|@|(?<=[\p{L}\d])\.(?=\p{Ll}|(?:COM|ORG|NET|EDU|GOV)\b)")
_DIGIT_OR_SIGN = re.compile(r"[\d@＠]")
_ADDRESS_WORDS = frozenset({"at", "ات"})
_DOMAIN = re.compile(rf"(?i)\w\.[a-z]|\b(?:{_DOT}|{_PROVIDER})\b|نقطة")
# Amounts, decimals, dates, times and verses, whose digits are no one's. But not after a
# country's or an area's code.
_FIGURE = re.compile(
    r"(?P<phone>(?:\+\d{1,3}[ .]|\(\d{2,4}\) ?)\d[\d.]{6,14})|"
    r"[$£€¥₹] ?[\d,.]+|(?<![\d,.٬-])(?:\d{1,3}(?:[,٬]\d{3})+(?:\.\d+)?|\d{1,3}(?:\.\d{3}){2,}"
    r"|\d+[.٫]\d+|\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?:\d\d(?::\d\d)?)"
    r"(?![\d]|[.,-]\d)"
)
_POINT = ("point", "فاصله", "فاصل")
_FILLERS = frozenset("uh um er erm dash hyphen اه ام شرطه".split())
_YEARS = re.compile(r"(?:1[0-9]\d\d|20[0-4]\d)+")
_ROUND = re.compile(r"[1-9]\d*00000|[1-9]\d\d0{3,}")
_CUE_REACH_WORDS = 8
_CARD_DIGITS = 16
_MAX_DIGITS = 34  # the longest bank account number


def find(text: str) -> list[Finding]:
    """Phone numbers, e-mail addresses, card and identity numbers, in the order of the text."""
    if not _may_hold_any(text):
        return []
    findings = [Finding(Kind.EMAIL, *match.span()) for match in _WRITTEN_ADDRESS.finditer(text)]
    rest = _FIGURE.sub(_blank, _WRITTEN_ADDRESS.sub(_blank, text))
    tokens = [(_word(match[0]), match.span()) for match in _TOKEN.finditer(rest)]
    tokens = [(word, span) for word, span in tokens if word and word not in _FILLERS]
    words = [word for word, _ in tokens]
    for kind, start, end in (*_spoken_addresses(words), *_numbers(words)):
        findings.append(Finding(kind, tokens[start][1][0], tokens[end - 1][1][1]))
    return sorted(findings, key=lambda finding: finding.start)


def masked(text: str) -> str:
    """The text with a star for each byte of personal information, so that offsets still hold."""
    return "\n\n".join(map(_masked, text.split("\n\n")))


def _masked(paragraph: str) -> str:
    letters = list(paragraph)
    for finding in find(paragraph):
        for at in range(finding.start, finding.end):
            letters[at] = "*" * len(paragraph[at].encode())
    return "".join(letters)


def _may_hold_any(text: str) -> bool:
    """Clears nearly all text in a few microseconds."""
    if _DIGIT_OR_SIGN.search(text):
        return True
    words = plain(" ".join(arabic.words(text.replace("[", " ")))).split()
    if not NUMBER_WORDS.isdisjoint(words) and sum(map(NUMBER_WORDS.__contains__, words)) > 3:
        return True
    return not _ADDRESS_WORDS.isdisjoint(words) and bool(_DOMAIN.search(text))


def _blank(match: re.Match[str]) -> str:
    return match[0] if match.lastgroup == "phone" else "x" * len(match[0])


def _word(token: str) -> str:
    return {".": "dot", "@": "at"}.get(token) or plain("".join(arabic.words(token)))


def _context(words: list[str], start: int, end: int) -> str:
    return " ".join(words[max(0, start - _CUE_REACH_WORDS) : start] + words[end : end + 3])


def _spoken_addresses(words: list[str]) -> Iterator[tuple[Kind, int, int]]:
    line = " ".join(words)
    start = place = 0
    for match in _SPOKEN_ADDRESS.finditer(line):
        start, place = start + line.count(" ", place, match.start()), match.start()
        end = start + match[0].count(" ") + 1
        name = match["name"]
        looks_like_one = match["provider"] or " " in name or spoken_numbers.is_number(name)
        if name not in _NOT_A_NAME and (
            looks_like_one or _MAIL_CUE.search(_context(words, start, end))
        ):
            yield Kind.EMAIL, start, end


def _numbers(words: list[str]) -> Iterator[tuple[Kind, int, int]]:
    for run in spoken_numbers.runs(words):
        if (
            run.start > 1
            and words[run.start - 1] in _POINT
            and words[run.start - 2] in NUMBER_WORDS
        ):
            continue
        context = _context(words, run.start, run.end)
        cue = next((kind for kind, cues in _CUES.items() if cues.search(context)), None)
        if _is_personal(run, words[run.start : run.end], cue):
            yield _kind(run, cue), run.start, run.end


def _is_personal(run: Run, words: list[str], cue: Kind | None) -> bool:
    digits = "".join(run.numbers)
    is_written = all(word.isdecimal() for word in words)
    if len(digits) < (6 if cue is Kind.IDENTITY else 7) or _is_quantity(run, is_written):
        return False
    if cue:
        return len(run.numbers) == 1 or not _YEARS.fullmatch(digits) or len(digits) > 8
    is_chant = len(set(digits)) < (2 if len(digits) == _CARD_DIGITS else 3)
    if is_chant or _YEARS.fullmatch(digits) or _is_counting(run.numbers):
        return False
    if is_written:
        is_local = [len(number) for number in run.numbers] == [3, 4] and digits[-2:] != "00"
        return is_local or (9 <= len(digits) <= _MAX_DIGITS and not _is_list(run.numbers))
    return len(digits) >= 9 or len(run.numbers) >= 7


def _is_quantity(run: Run, is_written: bool) -> bool:
    """Nobody gives their number in millions, or has one that is nearly all noughts."""
    if is_written:
        return len(run.numbers) == 1 and bool(_ROUND.fullmatch(run.numbers[0]))
    spoken_whole = [number for number in run.numbers if number[0] != "0" and len(number) > 4]
    return len(run.numbers) < 3 or bool(spoken_whole and len(run.numbers) < 4)


def _is_counting(numbers: tuple[str, ...]) -> bool:
    """Up or down in even steps, perhaps starting over as a dance teacher does."""
    steps = [int(b[:20]) - int(a[:20]) for a, b in pairwise(numbers)]
    commonest = max(map(steps.count, {1, -1, *steps[:1]} - {0}))
    return len(steps) > 2 and commonest >= 0.7 * len(steps)


def _is_list(numbers: tuple[str, ...]) -> bool:
    """Pages, verses or sizes, which come in rising order."""
    values = [int(number) for number in numbers]
    return (
        len(values) > 3 and max(values) < 1000 and numbers[0][0] != "0" and values == sorted(values)
    )


def _kind(run: Run, cue: Kind | None) -> Kind:
    digits = "".join(run.numbers)
    if cue:
        return cue
    if [len(number) for number in run.numbers] == [3, 2, 4]:
        return Kind.IDENTITY  # a United States social security number
    if (len(digits) == 14 and digits[0] in "23") or (len(digits) == 15 and digits[:3] == "784"):
        return Kind.IDENTITY  # Egyptian and Emirati
    return Kind.CARD if len(digits) > 14 else Kind.PHONE
