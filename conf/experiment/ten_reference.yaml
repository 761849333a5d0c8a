# @package _global_
# protocol=reference on the paper's ten datasets, scored as we infer that the paper scores.
defaults:
  - override /protocol: reference
  - override /scoring: paper

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: solar,electricity,car_parts,hierarchical_sales,bitbrains,web_traffic,traffic,nyc_taxi,amazon,apple
