"""Numbers said in English or Arabic words, read back into digits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from corpus.text.english_numbers import SCALES, SMALL, TENS

# Standard, Egyptian, Levantine, Gulf, Iraqi and Maghrebi forms, written as `plain` leaves them.
_ARABIC = {
    0: "صفر زيرو",
    1: "واحد واحده وحده احد احدي",
    2: "اتنين اتنان اتنتان اتنتين اتنا اتني اتنتا اتنتي تنين تنتين جوج زوج",
    3: "تلاته تلات تلته تلت",
    4: "اربعه اربع ربعه",
    5: "خمسه خمس",
    6: "سته ست",
    7: "سبعه سبع",
    8: "تمانيه تماني تمان تمنيه تمن",
    9: "تسعه تسع تسعود",
    10: "عشره عشر",
    100: "ميه مايه ميت",
    200: "ميتين مايتين ميتان مايتان متين",
    1000: "الف الاف تالاف الفا",
    2000: "الفين الفان",
    10**6: "مليون ملايين",
    10**9: "مليار مليارات",
}
_TEEN_STEMS = (
    "حدا احدا ايدا اهدا, اتنا تنا طنا اطنا, تلتا تلاتا تلطا تلاطا, اربعتا اربعطا ربعطا, "
    "خمستا خمسطا, ستا سطا, سبعتا سبعطا, تمنتا تمانتا تمنطا تمانطا, تسعتا تسعطا"
)
_STEMS = "تلات تلت, اربع ربع, خمس, ست, سبع, تمان تمن تماني, تسع"
_REPEATS = {"double": 2, "triple": 3, "treble": 3, "دبل": 2}
_JOINERS = ("and", "و")


def _by_stem(stems: str, endings: str, values: range) -> dict[str, int]:
    return {
        stem + ending: value
        for value, spellings in zip(values, stems.split(","), strict=True)
        for stem in spellings.split()
        for ending in endings.split()
    }


_VALUES = (
    {word: value for value, word in enumerate(SMALL)}
    | dict(zip(TENS, range(20, 100, 10), strict=True))
    | SCALES
    | {"oh": 0, "o": 0, "nought": 0, "عشرين": 20, "عشرون": 20}
    | {word: value for value, words in _ARABIC.items() for word in words.split()}
    | _by_stem(_TEEN_STEMS, "ش شر عش عشر", range(11, 20))
    | _by_stem(_TEEN_STEMS.replace("ا ", " ").replace("ا,", ",")[:-1], "عش عشر", range(11, 20))
    | _by_stem(_STEMS, "ين ون", range(30, 100, 10))
    | _by_stem(_STEMS, "ميه مايه ميت", range(300, 1000, 100))
)
# Words that stand for several digits: "two zeros", "three fives".
_DUALS = {"صفرين": "00", "زيروهين": "00", "خمستين": "55", "اربعتين": "44", "سبعتين": "77"}
_PLURALS = {"اصفار": "0", "وحايد": "1", "اتنينات": "2", "تلاتات": "3", "اربعات": "4"} | {
    "خمسات": "5",
    "ستات": "6",
    "سبعات": "7",
    "تمانيات": "8",
    "تسعات": "9",
}
_BARE = {*_VALUES, *_DUALS, *_PLURALS, *_REPEATS}
NUMBER_WORDS = frozenset(_BARE | {"و" + word for word in _BARE if not word.isascii()})


@dataclass(frozen=True, slots=True)
class Run:
    """Numbers in a row, in `words[start:end]`: "oh seven twenty one" is ("0", "7", "21")."""

    start: int
    end: int
    numbers: tuple[str, ...]


def plain(text: str) -> str:
    """Normalised text without the letter differences that dialects make in number words."""
    return text.replace("ة", "ه").replace("ى", "ي").replace("ث", "ت").replace("ئ", "ي")


def is_number(word: str) -> bool:
    return word in NUMBER_WORDS or word.isdecimal()


def runs(words: Sequence[str]) -> Iterator[Run]:
    """Each stretch of number words and digits in `plain`, lower-case words."""
    start = end = 0
    for place, word in enumerate(words):
        if is_number(word):
            if place > end and not (place == end + 1 and end > start and words[end] in _JOINERS):
                if end > start:
                    yield Run(start, end, _read(words[start:end]))
                start = place
            end = place + 1
    if end > start:
        yield Run(start, end, _read(words[start:end]))


def _read(words: Sequence[str]) -> tuple[str, ...]:
    numbers: list[str] = []
    value, times, joined = 0, 1, False  # `value` is the number that is still being said
    for word in words:
        if word in _JOINERS or word in _REPEATS:
            joined, times = word in _JOINERS, _REPEATS.get(word, 1)
            continue
        if word not in _BARE and not word.isdecimal():
            joined, word = True, word[1:]
        if word in _PLURALS and 2 < value < 10:
            numbers += _PLURALS[word] * value
            value = 0
        elif word in _VALUES and (grown := _grow(value, word, joined)):
            value = grown
        else:
            numbers += [str(value)] if value else []
            value = _VALUES.get(word, 0) if times == 1 else 0
            if not value:
                digits = _DUALS.get(word) or _PLURALS.get(word) or str(_VALUES.get(word, word))
                numbers += [digits] * times
        times, joined = 1, False
    return (*numbers, str(value)) if value else tuple(numbers)


def _grow(value: int, word: str, joined: bool) -> int:
    """The number that `value` and the next word make together, or 0 if a new one starts."""
    more = _VALUES[word]
    if not value or not more:
        return 0
    if more in SCALES.values() and (word.isascii() or not joined):
        multiplied = value % (more * 1000 if more > 100 else 100)
        if 0 < multiplied < more:
            return value + multiplied * (more - 1)
    if word.isascii() or joined:
        fills_zeros = value % 10 ** len(str(more)) == 0 and value % 100 != 10
        if fills_zeros and (word.isascii() or value % 100 == 0):
            return value + more
    # Arabic says the units first: "five and twenty", "five ten".
    is_tens = (joined and more in range(20, 100, 10)) or word == "عشر"
    return value + more if is_tens and 0 < value % 100 < 10 else 0
