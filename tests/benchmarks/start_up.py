"""The README's commands, each on a new MLflow store. The aims are 15 s for a run and 1 s for the help."""

from .whole_process import tfrbench

_FIGURES = ("mase_mean", "baseline_mase_mean", "success_rate", "acceptance_rate", "first_try_rate", "chance_rate")


def measure():
    figures = {}
    for words in ("--help", "protocol=reference", "protocol=heldout"):
        with tfrbench(words) as timed:
            metrics = timed.runs[0].metrics() if timed.runs else {}
            figures[words] = {"seconds": timed.seconds} | {key: metrics[key] for key in _FIGURES if key in metrics}
    return figures
