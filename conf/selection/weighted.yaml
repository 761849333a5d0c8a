# Least MASE + selection.weight × (5 − S).
name: weighted
