"""Sources of events: what Search finds in construction, and what a held-out forecaster is told."""
