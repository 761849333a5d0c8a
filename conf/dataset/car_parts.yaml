# All 2,674 series of the Monash archive's copy.
source: download
name: car_parts
url: https://raw.githubusercontent.com/JonathanBechtel/time-series-ensembles/ce3e649cd02c892e3dab98723754f70d15f20bb7/data
files:
  - car_parts_dataset_with_missing_values.tsf 818470cd0a65679b38b48a20e4d916d11fbd2ccbf7f5f9d8d97093dd6c784600
domain: Sales
description: Monthly sales of one car part, in units. Demand is intermittent.
country: US
context: 25
horizon: 25
season: 12
