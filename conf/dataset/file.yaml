# Your own data: dataset=file dataset.path=sales.csv. The rest is inferred, and printed for you to check.
source: file
