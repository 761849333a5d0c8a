"""The official leaderboard's layouts: windows going out to be forecast, and forecasts going out to be ranked."""
