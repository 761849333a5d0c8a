"""The `judge` keys."""

from typing import Literal

from pydantic import Field

from ..settings import Settings


class JudgeSettings(Settings):
    name: Literal["claims", "llm", "none"] = "claims"
    extractor: Literal["rules", "llm"] = "rules"  # who finds the claims: the built-in reader, or a model
    repeats: int = Field(3, ge=1, le=20)  # verdicts per window from `judge=llm`

    @property
    def uses_llm(self) -> bool:
        return self.name == "llm" or (self.name == "claims" and self.extractor == "llm")
