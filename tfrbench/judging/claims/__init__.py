"""`judge=claims`: take checkable claims from a trace, and check them by arithmetic."""

from .claim import Claim
from .extraction import extract_claims
from .judge import consistency, judge_claims

__all__ = ["Claim", "consistency", "extract_claims", "judge_claims"]
