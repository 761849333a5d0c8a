# Your function: forecaster.function=FILE.py:NAME, with forecaster.params.
name: custom
kind: custom
