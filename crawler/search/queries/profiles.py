"""Search profiles."""

from __future__ import annotations

import time
import unicodedata
from collections.abc import Sequence

from sqlalchemy import select

from crawler.errors import InputError
from crawler.io.outputs.terminal import command_hint
from crawler.search.profiles import Profile, is_url
from crawler.store.database import Store
from crawler.store.tables.pages import interests, profiles

_LONGEST_NAME = 60  # characters
_LONGEST_TEXT = 2000  # bytes of UTF-8: PostgreSQL indexes no key above some 2,700


def profile_names(store: Store) -> list[str]:
    return [row.name for row in store.read(select(profiles.c.name).order_by(profiles.c.name))]


def load_profile(store: Store, name: str) -> Profile:
    name = _stored_name(store, name)
    profession = store.scalar(select(profiles.c.profession).where(profiles.c.name == name))
    if profession is None:
        known = ", ".join(profile_names(store))
        advice = (
            f"The profiles are {known}."
            if known
            else f"Make it with {command_hint('profile NAME')}."
        )
        raise InputError(f"There is no profile {name!r}. {advice}")
    query = select(interests).where(interests.c.profile == name)
    rows = store.read(query.order_by(interests.c.added_at, interests.c.interest))
    likes = tuple(row.interest for row in rows if row.liked)
    return Profile(name, profession, likes, tuple(row.interest for row in rows if not row.liked))


def find_profile(store: Store, name: str) -> Profile | None:
    try:
        return load_profile(store, name)
    except InputError:
        return None


def change_profile(
    store: Store,
    name: str,
    *,
    profession: str | None = None,
    like: Sequence[str] = (),
    dislike: Sequence[str] = (),
    forget: Sequence[str] = (),
) -> Profile:
    """Change a profile, and make it if it is new. A like replaces a dislike of the same text."""
    if not (name := _stored_name(store, name)):
        raise InputError("A profile needs a name.")
    liking = dict.fromkeys(_interests(like), True) | dict.fromkeys(_interests(dislike), False)
    forgotten = interests.c.interest.in_(_interests(forget))
    row = {"name": name, "profession": _tidy(profession or "", "profession")}
    keeping = store.insert(profiles).on_conflict_do_nothing()
    store.write(keeping if profession is None else store.upsert(profiles), row)
    rows = [
        {"profile": name, "interest": interest, "liked": liked, "added_at": time.time()}
        for interest, liked in liking.items()
    ]
    store.write(store.upsert(interests), *rows)
    store.execute(interests.delete().where(interests.c.profile == name, forgotten))
    return load_profile(store, name)


def check_new(store: Store, name: str) -> None:
    """Refuse a name that a person could not tell from an existing profile's."""
    wanted = _composed(_one_line(name)).casefold()
    for known in profile_names(store):
        if _composed(known).casefold() == wanted:
            raise InputError(
                f"There is a profile {known!r} already: edit it, or choose another name."
            )


def check_held(store: Store, name: str, texts: Sequence[str]) -> None:
    """Refuse a text that is none of the profile's likes and dislikes."""
    if not (asked := _interests(texts)):
        return  # The profile may be yet to be made.
    profile = load_profile(store, name)
    for text in asked:
        if text not in profile.likes + profile.dislikes:
            raise InputError(f"The profile has no like or dislike {text!r}.")


def delete_profile(store: Store, name: str) -> None:
    name = load_profile(store, name).name
    store.execute(interests.delete().where(interests.c.profile == name))
    store.execute(profiles.delete().where(profiles.c.name == name))


def _interests(texts: Sequence[str]) -> list[str]:
    """Split interests at commas, except in a URL."""
    tidy = [_tidy(text, "like or dislike") for text in texts]
    parts = (part for text in tidy for part in ([text] if is_url(text) else text.split(",")))
    return [part.strip() for part in parts if part.strip()]


def _stored_name(store: Store, name: str) -> str:
    """Return the name as the store has it, or would. An accent can be typed in two ways."""
    name, known = _one_line(name), profile_names(store)
    if len(composed := _composed(name)) > _LONGEST_NAME:
        raise InputError(f"A profile's name can be at most {_LONGEST_NAME} characters long.")
    alike = (one for one in known if _composed(one) == composed)
    return name if name in known else next(alike, composed)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _tidy(text: str, what: str) -> str:
    if len(text.encode(errors="replace")) > _LONGEST_TEXT:
        raise InputError(f"A profile's {what} can be at most {_LONGEST_TEXT:,} bytes long.")
    return _one_line(text)


def _one_line(text: str) -> str:
    return " ".join("".join(sign if sign.isprintable() else " " for sign in text).split())
