# Seven months, from the Numenta Anomaly Benchmark.
source: download
name: nyc_taxi
url: https://raw.githubusercontent.com/numenta/NAB/ea702d75cc2258d9d7dd35ca8e5e2539d71f3140/data/realKnownCause
files:
  - nyc_taxi.csv d8fa6f7f0734bf5c8be12c52a94e20a82664c397d9dec4449156bd453d32856d
resample: h
aggregate: sum
domain: Transportation
description: Taxi passengers per hour in New York City.
country: US-NY
context: 96
horizon: 96
season: 24
timezone: UTC # its clock is west of Greenwich, so news is cut off early and never late
