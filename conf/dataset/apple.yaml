# Trading days count as steps. The vendor's terms apply: do not redistribute the file.
source: download
name: apple
url: https://raw.githubusercontent.com/hardishc/Apple-Stock-ML-Test/e4fc4633dc3a0f5572bfa41a502d9ebabf9f8930
files:
  - AAPL.csv 35b78a9c1940ec6e212c9d4ff2789ecdf23b5a4f6ec11cf62561f1b7145aefad
channels: [Close, High, Low, Open, Volume]
timezone: America/New_York
missing: drop
domain: Finance
description: Apple's stock on each trading day, with prices in US dollars and volume in shares.
country: NYSE
context: 14
horizon: 7
season: 5
