"""The arguments of `catalogue` and `collect`."""

from typing import Annotated, Literal

from pydantic import Field

from crawler.engine.arguments import ANY_CASE, Arguments, Count, Flag


class CatalogueArguments(Arguments):
    site: str = Field(
        description="A file or a list of shops' or categories' addresses",
        examples=["https://shop.example"],
    )
    details: Flag = Field(True, description="With no, take the records from the list pages alone")
    max_pages: Count = Field(None, description="Fetch at most this many pages of each shop")
    samples: str | None = Field(
        None, description="A table of known products to learn from", examples=["samples.csv"]
    )
    render: Annotated[Literal["auto", "always", "never"], ANY_CASE] = Field(
        "auto", description="Whether to use a browser"
    )
    relearn: Flag = Field(False, description="Learn the shop's wrapper anew")


class CollectArguments(CatalogueArguments):
    site: str = Field(
        description="A file or a list of lists' addresses", examples=["https://jobs.example/all"]
    )
    samples: str | None = Field(
        None, description="A table of known records, whose columns to get", examples=["samples.csv"]
    )
    fields: str | None = Field(
        None, description="The columns to keep, as in title,pay=salary, where pay is a new name"
    )
    details: Flag = Field(True, description="With no, take the records from the list's own rows")
    max_pages: Count = Field(None, description="Fetch at most this many pages for each list")
    relearn: Flag = Field(False, description="Learn the list's wrapper anew")
