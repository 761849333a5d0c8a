defaults: [schema, _self_]

in_process: true
model: HuggingFaceTB/SmolLM2-135M-Instruct # small enough for any CPU, and too small to forecast well
concurrency: 1
max_tokens: 2048
