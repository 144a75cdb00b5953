"""Keeps a query string within the length that servers accept, by replacing long values with placeholders."""

import hashlib
import re
from urllib.parse import urlencode

from explorer.ui.framework.scopes import Query, QueryValues

MAX_QUERY_LENGTH = 6_000
"""Uvicorn guarantees 16 KiB for a request's line and headers, and nginx and Apache 8 KiB for its line."""

_MAX_SHORTENED_KEY_LENGTH = 24  # a key may hold a column's name
_PLACEHOLDER = re.compile("omitted-[0-9a-f]{12}")


def shorten_query(query: Query) -> tuple[Query, list[str]]:
    """Return `query` within `MAX_QUERY_LENGTH`, and the keys of the replaced values, longest first."""
    shortened, replaced_keys = dict(query), []
    encoded = {key: urlencode({key: texts}, doseq=True) for key, texts in query.items()}
    for key in sorted(query, key=lambda key: -len(encoded[key])):
        if len(urlencode(shortened, doseq=True)) <= MAX_QUERY_LENGTH:
            break
        # The digest gives different values different URLs, and so their own entries in the history.
        digest = hashlib.sha256(encoded[key].encode()).hexdigest()[:12]
        del shortened[key]
        shortened[key[:_MAX_SHORTENED_KEY_LENGTH]] = [f"omitted-{digest}"]
        replaced_keys.append(key)
    return shortened, replaced_keys


def is_placeholder(texts: QueryValues) -> bool:
    """Return whether `texts` stands for a value that `shorten_query` replaced."""
    return _PLACEHOLDER.fullmatch(texts[-1]) is not None
