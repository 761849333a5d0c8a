# Chronos-2; forecaster.model names another, such as amazon/chronos-bolt-small.
name: chronos
kind: chronos
