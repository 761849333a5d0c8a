# Forecasts made elsewhere: forecaster.path=FILE.
name: predictions
kind: predictions
