# The leaderboard's input files, which hold no outcomes: dataset.name=amazon, and dataset.path=FOLDER for a local copy.
source: official
