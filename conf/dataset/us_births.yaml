source: bundled
name: us_births
path: us_births.csv
domain: Health
description: Live births per day in the United States.
country: US
context: 96
horizon: 28
season: 7
