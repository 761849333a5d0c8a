# Four dimensions, graded by the model of llm@models.judge=PRESET.
name: llm
