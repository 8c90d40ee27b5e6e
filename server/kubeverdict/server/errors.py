"""Errors that stop the server from starting."""


class StartError(Exception):
    """The server cannot start. The text says why, and is shown without a traceback."""


class UsageError(StartError):
    """A flag or a variable is wrong."""
