"""What training is given, and what it reports while it runs. Imports no torch."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from corpus.speech import Samples

LONGEST_S = 30  # to learn from; Whisper's window, and what a batch has room for


@dataclass(frozen=True, slots=True)
class Example:
    """A stretch of speech. `text` is as written, and empty in a pool that has no labels."""

    id: str
    audio: Callable[[], Samples]  # called on another thread, so it must not touch the database
    duration_s: float
    text: str = ""
    dialect: str = ""
    is_checked: bool = False  # people settled its text
    source: str = ""


Examples = Iterable[Example]


@dataclass(frozen=True)
class Point:
    """A point on a learning curve. There is one for each checkpoint."""

    step: int
    loss: float  # the mean since the point before
    audio_s: float  # trained on so far, by all processes
    elapsed_s: float  # spent on those steps
    dev: dict[str, float] = field(default_factory=dict)  # such as {"wer": 12.5}


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int  # 0 if it is not known
    curve: tuple[Point, ...] = ()


# Called often, on the caller's thread. To stop the work, raise: it resumes from its checkpoint.
Report = Callable[[Progress], None]


def quietly(progress: Progress) -> None:
    """A report that nobody reads."""
