"""What a catalogue crawl was asked to do, checked once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from scrapy.settings import BaseSettings

from crawler.catalogue.arguments import CatalogueArguments
from crawler.catalogue.samples import ProductSamples
from crawler.catalogue.state import SourceName
from crawler.errors import InputError
from crawler.io.inputs.lists import read_urls
from crawler.io.inputs.samples import read_samples


@dataclass(frozen=True, kw_only=True)
class CatalogueSpec:
    urls: Sequence[str]
    sources: Sequence[str]
    details: bool = True
    budget: int | None = None
    samples: ProductSamples = field(default_factory=lambda: ProductSamples([]))
    render: str = "auto"
    relearn: bool = False

    def identity(self) -> Iterator[str]:
        """What makes this job another than the last. Stored runs are found by these texts."""
        yield from self.urls
        yield from map(repr, (self.details, self.budget, self.samples.digest, self.render))


def read_spec(arguments: CatalogueArguments, settings: BaseSettings) -> CatalogueSpec:
    if arguments.samples and not arguments.details:
        raise InputError(
            "teach how to read products' pages, which a crawl without details leaves out.",
            argument="-a samples",
        )
    rows = [row.facts for row in read_samples(arguments.samples).rows] if arguments.samples else []
    return CatalogueSpec(
        urls=list(dict.fromkeys(read_urls(arguments.site))),
        details=arguments.details,
        budget=arguments.max_pages,
        samples=ProductSamples(rows),
        render=arguments.render,
        relearn=arguments.relearn,
        sources=source_names(settings) if arguments.details else [SourceName.LISTS],
    )


def source_names(settings: BaseSettings) -> list[str]:
    names = [name.strip().lower() for name in settings.getlist("CATALOGUE_SOURCES")]
    if not set(names) <= set(SourceName):
        raise InputError(
            f"CATALOGUE_SOURCES may name {', '.join(SourceName)}, not {', '.join(names)}."
        )
    return names
