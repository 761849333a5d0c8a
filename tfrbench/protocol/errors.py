"""The ways in which a window can end without a score."""


class Rejected(ValueError):
    """The data's fault: this window has no MASE, whoever forecasts it."""


class RoleFailed(Exception):
    """The model's fault: a callback raised, or returned something unusable."""

    def __init__(self, role: str, cause: str) -> None:
        super().__init__(f"{role}: {cause}")


class Unscored(Exception):
    """Raised by a verifier that finds nothing to score. The trace then has no S, and so cannot pass."""


class Interruption(Exception):
    """Neither the data's fault nor the model's. The procedures let it through, so the window can be run again."""


class WindowUnfinished(Interruption):
    """A service could not be reached for this window. The run goes on with the others."""


class RunStopped(Interruption):
    """No further window can finish: a bad key, a spent budget, a miss in a cache that must answer."""
