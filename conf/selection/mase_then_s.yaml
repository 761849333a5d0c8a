# Least MASE; a tie goes to the higher S.
name: mase_then_s
