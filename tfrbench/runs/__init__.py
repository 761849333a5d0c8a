"""The run folder, and its view in MLflow."""
