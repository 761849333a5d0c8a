# @package _global_
# One call per window, given the accepted reference of references=RUN. Never evidence of skill.
protocol: assisted
