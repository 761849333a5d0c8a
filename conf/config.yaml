# `schema` holds every key with its default (runners/config.py); `tfrbench --cfg job` prints the composed result.
defaults:
  - schema
  - protocol: reference
  - dataset: us_births
  - callbacks: analyst
  - selection: mase_then_s
  - forecaster: analyst
  - judge: claims
  - events: holidays
  - scoring: seasonal
  - device: cpu
  - llm: null
  - llm@models.search: null
  - llm@models.hypotheses: null
  - llm@models.verify_assumptions: null
  - llm@models.reason: null
  - llm@models.forecast: null
  - llm@models.consistency: null
  - llm@models.diagnose: null
  - llm@models.summarize: null
  - llm@models.forecaster: null
  - llm@models.judge: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
  - _self_

hydra:
  output_subdir: null # Hydra would write it into a reused folder before we could refuse that folder
  run:
    dir: outputs/${protocol}/${launch_id:}
  sweep:
    dir: outputs/sweeps/${launch_id:}
    subdir: ${hydra.job.num}
  job:
    name: tfrbench
    chdir: false
  callbacks:
    sweep:
      _target_: tfrbench.runners.app.NoteSweepFolder
