defaults: [schema, _self_]

base_url: http://localhost:11434/v1
concurrency: 1
max_tokens: 2048
context_tokens: 4096 # Ollama cuts a longer prompt without a word; raise this together with OLLAMA_CONTEXT_LENGTH
