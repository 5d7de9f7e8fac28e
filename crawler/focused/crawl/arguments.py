"""The arguments of `focused`."""

from typing import Annotated, Literal

from pydantic import Field

from crawler.engine.arguments import ANY_CASE, Arguments, Count

MeaningArgument = Annotated[
    Literal["auto", "yes", "no"],
    ANY_CASE,
    Field(description="Rank links by what their words mean; auto does if the model is there"),
]


class FocusedArguments(Arguments):
    keywords: str | None = Field(None, description="The topic", examples=['"planet, orbit"'])
    urls: str = Field(
        description="A file or a list of addresses to start from", examples=["https://example.org"]
    )
    max_pages: Count = Field(None, description="The most pages to fetch")
    scope: Annotated[Literal["site", "web"], ANY_CASE] = Field(
        "site", description="Stay on the start sites, or follow links anywhere"
    )
    wrapper: str | None = Field(None, description="Seek the pages that fit this wrapper's file")
    meaning: MeaningArgument = "auto"
