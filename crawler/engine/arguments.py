"""The `-a` arguments of a spider. Scrapy would make them attributes, and miss a typo."""

import difflib
from collections.abc import Mapping
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from crawler.errors import InputError

# For a Literal or a bool: `Always` and ` yes` are meant well.
ANY_CASE = BeforeValidator(lambda value: value.strip().lower())

Flag = Annotated[bool, ANY_CASE]
Count = Annotated[int | None, Field(gt=0, lt=10**15)]


class Arguments(BaseModel):
    """What every spider takes. A required argument needs an example, for its error."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    fresh: Flag = Field(False, description="Abandon an unfinished run instead of continuing it")

    @classmethod
    def checked(cls, given: Mapping[str, str]) -> Self:
        """Return the arguments, or raise an InputError that says what to do instead."""
        for name, value in given.items():
            if any("\udc80" <= sign <= "\udcff" for sign in value):  # Python could not decode it.
                raise wrong_argument(name, "is not text in this locale: try LC_ALL=C.UTF-8.")
            if name.startswith("_"):  # scrapyd's own
                continue
            if name not in (known := cls.model_fields):
                close = difflib.get_close_matches(name, known, n=1)
                advice = f"did you mean {close[0]}?" if close else f"use {', '.join(known)}."
                raise InputError(f"Unknown argument -a {name}: {advice}")
            if not value.strip():
                raise wrong_argument(name, "is empty: give it a value, or leave it out.")
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
        if name not in given:
            raise cls.missing(name)
        wanted = _wanted(cls.model_fields[name].annotation)
        raise wrong_argument(name, f"must be {wanted}, not {given[name]!r}.")

    @classmethod
    def described(cls) -> str:
        """Return a line of help for each argument, the spider's own first."""
        declared = (name for base in cls.__mro__ for name in vars(base).get("__annotations__", ()))
        names = dict.fromkeys(name for name in declared if name in cls.model_fields)
        return "\n".join(_help_line(name, cls.model_fields[name]) for name in names)

    @classmethod
    def missing(cls, name: str) -> InputError:
        examples = cls.model_fields[name].examples
        example = f", such as {examples[0]}" if examples else ""
        return wrong_argument(name, f"is missing: give it a value{example}.")


def wrong_argument(name: str, problem: str) -> InputError:
    return InputError(problem, argument=f"-a {name}")


def _help_line(name: str, field: FieldInfo) -> str:
    if field.annotation is bool:
        name += "=yes"
    elif choices := [one for one in get_args(field.annotation) if isinstance(one, str)]:
        name += f"={'|'.join(choices)}"
    required = " (required)" if field.is_required() else ""
    return f"  {name:26}{field.description}{required}"


def _wanted(annotation: Any) -> str:
    if annotation is bool:
        return "yes or no"
    if int in get_args(annotation):
        return "a whole number above 0"
    return f"one of {', '.join(get_args(annotation))}"
