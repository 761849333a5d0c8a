# @package _global_
# One call per window, with nothing from after the cutoff.
protocol: heldout
