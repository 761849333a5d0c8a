defaults: [schema, _self_]

base_url: http://localhost:8080/v1
concurrency: 4
max_tokens: 4096
