# @package _global_
# Authored roles on an authored straight line: a check of the machinery.
defaults:
  - override /dataset: fixture
  - _self_

callbacks:
  name: fixture
