"""Hydra YAML: `config.yaml` and one folder per group."""
