"""Failures that the user can act on. Commands print them as one sentence, with no traceback."""


class WrapsmithError(Exception):
    exit_status = 1


class InputError(WrapsmithError):
    """A wrong call, or input that cannot be used."""

    exit_status = 2
