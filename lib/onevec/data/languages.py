"""Which language a column's or a file's name stands for."""

import re
from functools import cache


@cache
def _codes() -> dict[str, str]:
    """The languages with a two-letter code: by it, by their three-letter ones, and in English."""
    from babel.core import Locale, get_global

    names = {code: name for code, name in Locale("en").languages.items() if len(code) == 2}
    aliases = {a: code for a, code in get_global("language_aliases").items() if code in names}
    # Also a code of Sardinian, but nearly always the source side of a pair.
    aliases.pop("src", None)
    return aliases | {name.lower(): code for code, name in names.items()} | {c: c for c in names}


def language_of(name: str) -> str | None:
    """`es` for `es`, `spa`, `Spanish`, `es-MX` or `translation.es`."""
    last = name.rpartition(".")[2].strip().lower()
    regional = re.fullmatch(r"([a-z]{2,3})([-_]([a-z]{2}|\d{3}|hans|hant|latn|cyrl))+", last)
    return _codes().get(regional[1] if regional else last)
