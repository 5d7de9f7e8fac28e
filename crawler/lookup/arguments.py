"""The arguments that every look-up takes."""

from typing import Annotated, Literal

from pydantic import Field

from crawler.engine.arguments import ANY_CASE, Arguments, Flag


class SearchArguments(Arguments):
    site: str | None = Field(
        None, description="A file or a list of addresses", examples=["https://shop.example"]
    )
    samples: str | None = Field(
        None, description="A table of known items to learn from", examples=["samples.csv"]
    )
    search_url: str | None = Field(
        None, description="A URL with {query}, in place of the site's form"
    )
    render: Annotated[Literal["auto", "always", "never"], ANY_CASE] = Field(
        "auto", description="Whether to use a browser"
    )
    retry: Flag = Field(False, description="Run only what the last run left blocked or failed")
    relearn: Flag = Field(False, description="Learn the site's search and wrapper anew")
