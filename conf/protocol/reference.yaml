# @package _global_
# Build reference reasoning with the outcome in view. Never evidence of skill.
protocol: reference
