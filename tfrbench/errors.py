"""The error that is the user's to mend."""


class UserError(ValueError):
    """The config or the data is at fault. The message names the cause and the mend; the command exits with 2."""
