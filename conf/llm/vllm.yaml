defaults: [schema, _self_]

base_url: http://localhost:8000/v1
concurrency: 32
max_tokens: 4096 # it must fit in the model's context beside the prompt
