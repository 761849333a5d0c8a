# The last season, repeated.
name: seasonal_naive
kind: seasonal_naive
