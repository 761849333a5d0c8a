"""`tfrbench`. Exit codes: 0 done; 2 the user's config or data is at fault; 1 anything else."""

import os
import sys
from collections.abc import Sequence

# Written out, because Hydra's own help would have to import and compose everything first.
HELP = """\
Measure a forecast and the reasoning behind it apart.

  tfrbench [KEY=VALUE ...]       one run; with no keys, build references for us_births
  tfrbench -m KEY=A,B ...        a sweep over every combination
  tfrbench VERB ...              see `tfrbench VERB --help`

Choices (default first)
  protocol    reference, heldout, assisted
  dataset     us_births, file, solar, electricity, car_parts, hierarchical_sales, bitbrains,
              web_traffic, traffic, nyc_taxi, amazon, apple, gift_eval, official, fixture
  callbacks   analyst, llm, fixture                                   (protocol=reference)
  selection   mase_then_s, gate_first, s_then_mase, weighted          (protocol=reference)
  forecaster  analyst, naive, seasonal_naive, chronos, timesfm, llm, custom, predictions
  judge       claims, llm, none
  events      holidays, file, wikipedia, none, or a list: 'events=[holidays,file]'
  llm         openai, gemini, anthropic, vllm, ollama, llamacpp, local
  scoring     seasonal, paper
  device      cpu, cuda
  experiment  ten_reference, ten_heldout

Other keys: seed, limit, max_rounds, candidates, workers, data_dir, references, dry_run, dataset.*,
cache.*, budget.*, tracking.uri. `tfrbench --cfg job` prints them all; `--config-dir DIR` adds your
own choices; `--hydra-help` lists Hydra's other flags.

Verbs
  ui        serve MLflow on 127.0.0.1
  compare   rank the forecasters of runs or sweeps
  report    rebuild a run's report.html
  resume    finish a run that stopped
  rerun     repeat a run, and say whether it is identical
  judge     judge a run's reasoning again, with no new forecasts
  audit     test a held-out run for leaks, memory and faithfulness, and test its judge
  export    write windows for a forecaster that runs elsewhere
  submit    write the official leaderboard's zip

Examples
  tfrbench protocol=heldout
  tfrbench protocol=heldout dataset=file dataset.path=sales.csv
  tfrbench -m protocol=heldout forecaster=naive,seasonal_naive,analyst
"""


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    is_verb = bool(words) and "=" not in words[0] and not words[0].startswith(("-", "~"))
    if words == ["help"] or (not is_verb and {"-h", "--help"} & set(words)):
        print(HELP, end="")
        return 0

    from tfrbench import __version__
    from tfrbench.errors import UserError

    from . import tracker
    from .console import complain
    from .processes import collect_garbage_less_often, interrupted_by_signals, stop_workers

    if "--version" in words:
        print(f"tfrbench {__version__}")
        return 0
    collect_garbage_less_often()
    try:
        with interrupted_by_signals():
            if is_verb:
                from .verbs import run_verb

                return run_verb(words)
            from .app import run_app

            return run_app(words)
    except UserError as error:
        complain(str(error))
        return 2
    except KeyboardInterrupt:
        complain("interrupted.")
        return 1
    except BrokenPipeError:  # as with `| head`; the flush at exit must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        complain(str(error))
        return 1
    finally:
        tracker.stop()
        stop_workers()
