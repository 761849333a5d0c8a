# Ten clients of UCI's ElectricityLoadDiagrams.
source: download
name: electricity
url: https://raw.githubusercontent.com/Azure/azureml-examples/085cd6ea399038c1e07843acff811f34261c0887/cli/jobs/pipelines/automl/cli-aml-demand-forecast-pipeline/data
files:
  - train/uci_electro_small_cli_train.parquet 04ba9195114f98d6d9c60eb8f6d5cdee280bd84002ba41a3361c9487c1cdef33
  - test/uci_electro_small_cli_test.parquet ce5874774a5cd0ea7302c2ec6cdb5b7abfdcf0be1d2fb6dad8a5a05dbeabe467
time_column: datetime
id_column: customer_id
channels: usage
resample: D
aggregate: sum
domain: Energy
description: Daily electricity use of one client of a Portuguese utility.
country: PT
context: 96
horizon: 96
season: 7
