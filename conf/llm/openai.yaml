defaults: [schema, _self_]

base_url: https://api.openai.com/v1
api_key_env: OPENAI_API_KEY
max_tokens: 16384 # thinking counts against it
max_tokens_field: max_completion_tokens # reasoning models refuse max_tokens
