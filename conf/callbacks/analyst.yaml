# The built-in statistical reasoner in every role.
name: analyst
