# An exactly linear sequence. It checks the plumbing: a MASE of 0 here shows no ability.
source: bundled
name: fixture
path: fixture.csv
description: An authored sequence that rises by the same amount each day.
context: 12
horizon: 4
season: 1
