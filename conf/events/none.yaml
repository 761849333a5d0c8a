# No source of events.
