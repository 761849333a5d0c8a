# The last value, held.
name: naive
kind: naive
