"""The `-a` arguments of a spider. Scrapy would make them attributes, and miss a typo."""

import difflib
from collections.abc import Mapping
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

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
                raise InputError(f"-a {name} is not text in this locale: try LC_ALL=C.UTF-8.")
            if name.startswith("_"):  # scrapyd's own
                continue
            if name not in (known := cls.model_fields):
                close = difflib.get_close_matches(name, known, n=1)
                advice = f"did you mean {close[0]}?" if close else f"use {', '.join(known)}."
                raise InputError(f"Unknown argument -a {name}: {advice}")
            if not value.strip():
                raise InputError(f"-a {name} is empty: give it a value, or leave it out.")
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
        if name not in given:
            raise cls.missing(name)
        wanted = _wanted(cls.model_fields[name].annotation)
        raise InputError(f"-a {name} must be {wanted}, not {given[name]!r}.")

    @classmethod
    def described(cls) -> str:
        """A line of help for each argument, the spider's own first."""
        declared = (name for base in cls.__mro__ for name in vars(base).get("__annotations__", ()))
        lines = []
        for name in dict.fromkeys(name for name in declared if name in cls.model_fields):
            field = cls.model_fields[name]
            choices = [one for one in get_args(field.annotation) if isinstance(one, str)]
            values = "=yes" if field.annotation is bool else f"={'|'.join(choices)}" * bool(choices)
            lines.append(
                f"  {name + values:26}{field.description}{' (required)' * field.is_required()}"
            )
        return "\n".join(lines)

    @classmethod
    def missing(cls, name: str) -> InputError:
        example = (cls.model_fields[name].examples or ["..."])[0]
        return InputError(f"-a {name} is missing: add, for example, -a {name}={example}.")


def _wanted(annotation: Any) -> str:
    if annotation is bool:
        return "yes or no"
    if int in get_args(annotation):
        return "a whole number above 0"
    return f"one of {', '.join(get_args(annotation))}"
