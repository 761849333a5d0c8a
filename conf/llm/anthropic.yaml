defaults: [schema, _self_]

base_url: https://api.anthropic.com/v1
api_key_env: ANTHROPIC_API_KEY
send_seed: false # it is ignored
response_format: none # json_object gives HTTP 400
