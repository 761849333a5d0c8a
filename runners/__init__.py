"""The command line and one runner per protocol: the only code that knows Hydra."""
