"""The label of each protocol. They are fixed here so that no config can change one."""

from types import MappingProxyType
from typing import Final

REFERENCE: Final = "outcome_conditioned_benchmark_construction_not_heldout_evaluation"
HELDOUT: Final = "one_shot_heldout_prediction"
ASSISTED: Final = "reference_assisted_forecast_not_heldout_evaluation"

LABELS: Final = MappingProxyType({"reference": REFERENCE, "heldout": HELDOUT, "assisted": ASSISTED})

MEANINGS: Final = MappingProxyType(
    {
        REFERENCE: "Traces were picked and revised with the outcome in view. "
        "These figures describe the references; they are no evidence of forecasting skill.",
        HELDOUT: "One forecast per window, with no feedback and no second pick. "
        "Where the forecaster saw nothing from after the cutoff, these figures measure its skill on these windows.",
        ASSISTED: "The forecaster was given reference reasoning that was picked by outcome. "
        "These figures show how well it follows a reference; they are no evidence of forecasting skill.",
    }
)
