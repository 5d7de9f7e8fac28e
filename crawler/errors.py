"""Failures that the user can act on. Commands print them as one sentence, with no traceback."""


class WrapsmithError(Exception):
    exit_status = 1


class InputError(WrapsmithError):
    """A wrong call, or input that cannot be used.

    `argument` is what the user got wrong, such as `-a site`. It starts the message, and `problem`
    is the rest. The Python interface and the web page put their own name for it in its place.
    """

    exit_status = 2

    def __init__(self, problem: str, *, argument: str | None = None) -> None:
        super().__init__(problem)
        self.problem = problem
        self.argument = argument

    def __str__(self) -> str:
        return f"{self.argument} {self.problem}" if self.argument else self.problem


class AlreadyRunningError(WrapsmithError):
    """The job's previous run is still going."""

    exit_status = 3
