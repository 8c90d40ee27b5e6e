"""The ways in which the command ends."""

OK, INVALID, USAGE, FAULT = 0, 1, 2, 3
# As a shell reports the two signals.
INTERRUPTED, PIPE_CLOSED = 130, 141


class Stop(Exception):
    """Ends the command with one line on standard error."""

    code = FAULT


class UsageError(Stop):
    code = USAGE


class ServerError(Stop):
    pass
