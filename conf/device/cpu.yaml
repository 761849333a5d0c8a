# @package _global_
# Where foundation models and llm=local run.
device: cpu
