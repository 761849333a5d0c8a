# A stand-in for the paper's plants. The year is nominal, so there is no country and no events.
source: download
name: solar
url: https://raw.githubusercontent.com/GridMod/RTS-GMLC/bbadcf8b863b4e5d1809d8a579c1e9e468886e4b/RTS_Data/timeseries_data_files/PV
files:
  - DAY_AHEAD_pv.csv bfede6e558df5ea0f244b6326940a4ee0b95138643aa8a062897c67134c9c185
series: "*_PV_*"
resample: D
aggregate: sum
domain: Energy
description: Modelled daily output of a solar power plant, in MWh. The year is nominal.
context: 96
horizon: 96
season: 7
