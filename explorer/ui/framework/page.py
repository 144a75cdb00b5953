"""A page's heading, and its error handling.

A page is a script that starts with `render_heading` and does not catch `InputError`. The message appears
where the script stopped, and every control keeps its value. So render controls before work that may fail.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st

from explorer.errors import InputError
from explorer.ui.framework import links
from explorer.ui.framework.text import escape_markdown


class PageHalted(Exception):
    """Ends the enclosing `catch_page_errors` block silently, because the reason is already displayed."""


def render_heading(title: str, subtitle: str) -> None:
    """Render the page's `title`, and a `subtitle` of one Markdown sentence."""
    with st.container(key="heading", horizontal=True, gap="small"):
        st.title(title, anchor=False, width="content")
        st.markdown(subtitle)


def halt_page() -> NoReturn:
    """End the page early. Use this instead of `st.stop`, which would skip the update of the URL."""
    raise PageHalted


@contextmanager
def catch_page_errors() -> Iterator[None]:
    """Display an `InputError` or `MemoryError`, or absorb a `PageHalted`, and continue after the block.

    The shell wraps every page in it. Use it within a page for a section that may fail independently.
    """
    try:
        yield
    except InputError as error:
        links.mark_run_incomplete()
        st.error(escape_markdown(error), icon=":material/error:")
    except MemoryError:
        links.mark_run_incomplete()
        st.error(
            "The server ran out of memory. Use a smaller file or smaller settings.", icon=":material/error:"
        )
    except PageHalted:
        links.mark_run_incomplete()
