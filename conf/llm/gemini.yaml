defaults: [schema, _self_]

base_url: https://generativelanguage.googleapis.com/v1beta/openai
api_key_env: GEMINI_API_KEY
max_tokens: 16384 # thinking counts against it
send_seed: false # a seed gives HTTP 400
response_format: json_object # a schema with long lists of fixed length can be refused as too complex
