"""Versions of a corpus. docs/releases.md says what they promise.

drafts     draft, check, publish          contents   what a version holds, as a stream
entries    what became of each segment    changes    between versions, and for upstream
held_out   which recordings are dev/test  papers     datasheet, citation and Croissant
figures    hours, by every breakdown      downloads  files, and who may have them
takedown   withdrawing, and amendments
"""

from corpus.releases.drafts import discard, draft, named, publish, published
from corpus.releases.rules import Rules

__all__ = ["Rules", "discard", "draft", "named", "publish", "published"]
