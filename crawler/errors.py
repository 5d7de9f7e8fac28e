"""Failures that the user can act on. Commands print them as one sentence, with no traceback."""

from os import PathLike


class WrapsmithError(Exception):
    exit_status = 1


class InputError(WrapsmithError):
    """A wrong call, or input that cannot be used.

    `argument` is what the user got wrong, such as `-a site` or a file. It starts the message, and
    `problem` is the rest. The Python interface and the web page put their own name in its place.
    """

    exit_status = 2

    def __init__(self, problem: str, *, argument: str | PathLike[str] | None = None) -> None:
        super().__init__(problem)
        self.problem = problem
        self.argument = str(argument) if argument else None

    def __str__(self) -> str:
        if not self.argument:
            return self.problem
        space = "" if self.problem.startswith((",", ":")) else " "
        return f"{self.argument}{space}{self.problem}"


def missing_extra(feature: str, extra: str) -> InputError:
    """Return the error for a feature whose optional packages are not installed."""
    # The name alone could fetch a stranger's package, as wrapsmith is not on PyPI.
    advice = f'In a clone of wrapsmith, run: pip install ".[{extra}]"'
    return InputError(f"{feature} needs more packages. {advice}")


class AlreadyRunningError(WrapsmithError):
    """The job's previous run is still going."""

    exit_status = 3
