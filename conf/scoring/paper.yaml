# @package _global_
# m = 1, and channels pooled. Inferred from the paper's figures.
scoring: paper
