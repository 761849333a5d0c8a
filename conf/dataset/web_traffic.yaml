# The first 162 series of the Monash archive's copy.
source: download
name: web_traffic
url: https://raw.githubusercontent.com/rakshitha123/SETAR_Trees/4af7079ec8c999871ab848d47b39e95417ef567b/datasets
files:
  - kaggle_web_traffic_dataset_1000_without_missing_values.tsf d792055af2401c86349544b424078e3068dd1ed5031ddaba4fe7a7c8eac12a39
series: 162
domain: Web/CloudOps
description: Daily views of one Wikipedia page. Days with no record are zeros.
context: 96
horizon: 96
season: 7
