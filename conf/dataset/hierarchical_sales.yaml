# Days on which the store was closed have no row, so rows count as steps.
source: download
name: hierarchical_sales
url: https://raw.githubusercontent.com/GonBla/Pasta_Time_Series/4affc6e4d44e8332f0b49c45948e141385bf0735
files:
  - hierarchical_sales_data.csv 0dfd4a5bf801bf79ddb5fb1f6bc8d023487c36dd6a2a70b312cdfa9fa6568d83
series: QTY_*
missing: drop
domain: Sales
description: Daily sales of one pasta product in an Italian grocery store, in units. Closed days are left out.
country: IT
context: 96
horizon: 96
season: 7
