"""Lists of words as patterns."""

import re


def any_of(phrases: str) -> re.Pattern[str]:
    """A pattern for comma-separated phrases, each a small pattern of whole words."""
    choices = "|".join(" ".join(phrase.split()) for phrase in phrases.split(","))
    # Japanese has no word breaks, so only letters of the European alphabets count as neighbours.
    return re.compile(rf"(?<![a-zà-ӿ])(?:{choices})(?![a-zà-ӿ])", re.I)
