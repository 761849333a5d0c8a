protocol: heldout
dataset:
  source: bundled
  name: us_births
  path: us_births.csv
  url: null
  files: []
  sheet: null
  time_column: null
  id_column: null
  channels: null
  series: null
  event_columns: []
  date_format: null
  decimal: null
  timezone: null
  frequency: null
  start: null
  resample: null
  aggregate: null
  missing: reject
  context: 28
  horizon: 7
  stride: null
  last: 3
  season: 7
  description: Live births per day in the United States.
  domain: Health
  country: US
scoring: seasonal
events:
  holidays: {}
  file: null
  wikipedia: null
seed: 0
limit: null
device: cpu
callbacks:
  name: analyst
  search: null
  hypotheses: null
  verify_assumptions: null
  reason: null
  forecast: null
  consistency: null
  diagnose: null
  summarize: null
  select: null
selection:
  name: mase_then_s
  weight: 0.1
max_rounds: 3
candidates: 3
forecaster:
  name: llm
  kind: llm
  model: null
  mode: reasoning
  function: null
  params: {}
  path: null
judge:
  name: claims
  extractor: rules
  repeats: 3
references: null
llm:
  model: stand-in
  base_url: http://127.0.0.1:18473/v1
  in_process: false
  api_key_env: null
  concurrency: 32
  max_tokens: 4096
  temperature: 0.7
  price_in: null
  price_out: null
  timeout: 300.0
  retries: 8
  backoff: 0.5
  repairs: 2
  max_tokens_field: max_tokens
  response_format: json_schema
  send_seed: true
  context_tokens: null
  extra_body: {}
models: {}
prompts: null
workers: 1
data_dir: null
cache:
  dir: null
  mode: none
budget:
  calls: null
  tokens: null
  usd: null
tracking:
  uri: none
  log_data: false
dry_run: false
