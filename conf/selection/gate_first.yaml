# A passing candidate beats a failing one; then least MASE.
name: gate_first
