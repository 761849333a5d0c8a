# Trading days count as steps. The vendor's terms apply: do not redistribute the file.
source: download
name: amazon
url: https://raw.githubusercontent.com/kalipoh/amazon-stock/f9508ffdb7e83d8657f3a6dba3e56600553ce189
files:
  - AMZN_1997-05-15_2025-02-21.csv 1a9b9e0c5ce953bd247b17098cc04c4572ae78734c2da8dd6d4718df0bd4619b
channels: [close, high, low, open, volume]
timezone: America/New_York
missing: drop
domain: Finance
description: Amazon's stock on each trading day, with prices in US dollars and volume in shares.
country: NYSE
context: 14
horizon: 7
season: 5
