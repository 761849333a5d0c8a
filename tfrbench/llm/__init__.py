"""One client for remote and local language models, with its cache, budget and prompts, and the roles built on it."""
