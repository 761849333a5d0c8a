# The built-in statistical reasoner.
name: analyst
kind: analyst
