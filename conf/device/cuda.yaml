# @package _global_
# An error where there is no CUDA: there is no fallback.
device: cuda
