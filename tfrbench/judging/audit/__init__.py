"""Experiments on a finished run's forecaster and judge: leak, memory, faithfulness and planted defects."""
