# The model of llm=PRESET; forecaster.mode is reasoning, direct or events.
name: llm
kind: llm
