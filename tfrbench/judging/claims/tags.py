"""What the tagger says of a word: the type of claim that hangs on it, how, and at which times and channels."""

from typing import NamedTuple

from .word import Word

LEVELS = ("level", "mean", "total", "start", "end", "max", "min", "every", "some", "swing")
CHANGES = ("rise", "fall", "flat", "higher", "lower", "same", "times")
SHAPES = ("peak", "trough", "newhigh", "newlow", "pattern", "wider", "narrower", "slows", "speeds")
COURSES = ("continues", "reverses", "together", "opposite")
# A tag takes one value of each field. The empty type is no claim.
FIELDS = {
    "type": ("", *LEVELS, *CHANGES, *SHAPES, *COURSES),
    "bound": ("", "atleast", "atmost"),
    "baseline": ("", "normal", "rest", "recent", "cycle", "history", "vs", "other"),
    "negation": ("", "not"),
    "hedge": ("", "maybe"),
    "strength": ("", "slight", "sharp", "local"),
    "phase": ("", "first", "then", "sometime", "always"),
    "per": ("", "step", "hour", "day", "week", "month", "quarter", "year", "cycle"),
    "scope": ("", "all", "unnamed"),  # all channels, or one that goes by a name that is not known
}
# What a time or a channel is to a claim.
ROLES = ("", "at", "from", "to", "after", "before", "vs", "ch", "other")


class Tag(NamedTuple):
    """One reading of the claim on word `at` of a passage. `links` give the times' and channels' roles."""

    at: int
    type: str
    bound: str = ""
    baseline: str = ""
    negation: str = ""
    hedge: str = ""
    strength: str = ""
    phase: str = ""
    per: str = ""
    scope: str = ""
    links: tuple[tuple[str, Word], ...] = ()
    seen: frozenset[int] = frozenset()  # the channels that are named within reach
