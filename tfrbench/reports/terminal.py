"""The table that ends a run."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..protocol import HELDOUT, MEANINGS
from ..runs.folder import RunFolder
from .answers import answer
from .metrics import compute_metrics
from .wording import NO_INTERVALS, Causes, counted, figure_lines, one_line, standing, tally, unfinished

_WIDEST = 100  # longer lines of prose are hard to read


def print_run(run: RunFolder, console: Console) -> None:
    """The label and what it permits, the figures with their intervals, and what went wrong."""
    manifest = run.manifest()
    label = manifest["protocol"]
    metrics = run.metrics() or compute_metrics(run.records(), label, manifest["seed"])

    print_label(label, console)
    say(console, standing(manifest), "dim")
    console.print()
    subject = f"{manifest['model']} on {manifest['dataset']}, {manifest['scoring']} scoring"
    say(console, f"{subject}; {tally(metrics, manifest)}", "bold")
    if warning := unfinished(manifest):
        say(console, warning, "red")

    if lines := figure_lines(metrics, label):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
        table.add_column("")
        for heading in ("Value", "95% interval", "Seasonal naive"):
            table.add_column(heading, justify="right", no_wrap=True)
        for line in lines:
            table.add_row(line.name, Text(line.value, "bold"), line.interval, line.beside)
        console.print(table)
        if not any(line.interval for line in lines):
            say(console, NO_INTERVALS, "dim")
        if label == HELDOUT:
            say(console, answer(metrics, manifest, run.audit()).headline, "bold")

    if metrics.get("failed") or metrics.get("rejected"):
        for cause in Causes(run.records()).commonest(3):
            say(console, f"{cause.count:,} {cause.status}: {cause.example}", "red" if cause.status == "failed" else "")
    if metrics.get("unscored"):
        say(console, f"{counted(metrics['unscored'], 'window')} forecast, with no outcome to score yet.")
    if metrics.get("s_coverage") == 0:
        say(console, "No S: the judge could score none of the reasoning.")
    if withheld := metrics.get("events_withheld"):
        say(console, f"{counted(withheld, 'event')} withheld, as not shown to be public by the cutoff.")
    if "llm_calls" in metrics:
        cost = f", ${metrics['llm_cost_usd']:,.4f}" if "llm_cost_usd" in metrics else ""
        say(console, f"{counted(metrics['llm_calls'], 'LLM call')}{cost}.")
    for note in manifest.get("notes") or ():
        say(console, f"Note: {note}", "yellow")


def print_label(label: str, console: Console) -> None:
    console.print()
    say(console, label, "bold green" if label == HELDOUT else "bold yellow")
    say(console, MEANINGS[label])


def say(console: Console, text: str, style: str = "") -> None:
    """Print a line as it is: no markup, emoji code or escape sequence in it is obeyed."""
    console.print(Text(one_line(text), style), width=min(console.width, _WIDEST))
