# Highest S; a tie goes to the lower MASE.
name: s_then_mase
