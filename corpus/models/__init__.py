from corpus.models.accounts import Identity, Link, Membership, RecoveryCode, Role, Token, User
from corpus.models.allowances import Allowance
from corpus.models.corpora import Corpus, Source
from corpus.models.feed import Change
from corpus.models.fixes import Fix, Mend
from corpus.models.imports import Import, Provenance, Refused
from corpus.models.jobs import Job
from corpus.models.recordings import Recording
from corpus.models.releases import (
    Acceptance,
    Amendment,
    HeldOut,
    LeftOut,
    Release,
    ReleaseEntry,
    Retouched,
    Takedown,
    Tier,
)
from corpus.models.search import Backlog, Document, Term
from corpus.models.segments import Fit, Origin, Reading, Revision, Segment, Status, Tally
from corpus.models.selection import Evidence, Phrase, Reason, ScreenedFile
from corpus.models.texts import Alignment, DroppedSpan, Excerpt, Text, Validation
from corpus.models.training import DialectDoubt, TrainedModel, Training
from corpus.models.uploads import Upload

__all__ = [
    "Acceptance",
    "Alignment",
    "Allowance",
    "Amendment",
    "Backlog",
    "Change",
    "Corpus",
    "DialectDoubt",
    "Document",
    "DroppedSpan",
    "Evidence",
    "Excerpt",
    "Fit",
    "Fix",
    "HeldOut",
    "Identity",
    "Import",
    "Job",
    "LeftOut",
    "Link",
    "Membership",
    "Mend",
    "Origin",
    "Phrase",
    "Provenance",
    "Reading",
    "Reason",
    "Recording",
    "RecoveryCode",
    "Refused",
    "Release",
    "ReleaseEntry",
    "Retouched",
    "Revision",
    "Role",
    "ScreenedFile",
    "Segment",
    "Source",
    "Status",
    "Takedown",
    "Tally",
    "Term",
    "Text",
    "Tier",
    "Token",
    "TrainedModel",
    "Training",
    "Upload",
    "User",
    "Validation",
]
