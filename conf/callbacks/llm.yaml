# The model of llm=PRESET in every role.
name: llm
