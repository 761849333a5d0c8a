# @package _global_
# m = dataset.season; each channel is scaled by itself, then averaged.
scoring: seasonal
