"""Controls that accept a file, store it in the visitor's session, and read it as a table.

    with st.sidebar:
        render_file_uploader("Upload A and b", "table")
        upload = use_upload("table")
        options = render_reader_controls(upload) if upload else {}
    table = read_upload(upload, options)
    st.caption(escape_markdown(" ".join(table.notes)))

A `source` is the value of the setting `data` or `body` that selects the upload. Its `file` setting holds the
digest of the content, under which the file's own settings are stored.
"""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, NoReturn
from uuid import uuid4

import streamlit as st

from explorer.errors import InputError
from explorer.limits import FILE_BYTES
from explorer.tables.excel import read_sheet_names
from explorer.tables.reader import read_table
from explorer.tables.table import AmbiguousTable, Table
from explorer.ui.framework import controls, links
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.page import halt_page
from explorer.ui.framework.scopes import FILE_KEY
from explorer.ui.framework.text import escape_markdown


class _ReaderChoice(NamedTuple):
    label: str
    argument: str | bool | None
    """The value that is passed to `read_table`."""


class _ReaderMenu(NamedTuple):
    label: str
    choices: Mapping[str, _ReaderChoice]
    """By the value in a link."""


_AUTOMATIC = _ReaderChoice("Automatic", None)
_READER_MENUS = {
    "separator": _ReaderMenu(
        "Separator",
        {
            "auto": _AUTOMATIC,
            "comma": _ReaderChoice("Comma", ","),
            "semicolon": _ReaderChoice("Semicolon", ";"),
            "tab": _ReaderChoice("Tab", "\t"),
            "space": _ReaderChoice("Spaces", " "),
            "aligned": _ReaderChoice("Two or more spaces", "  "),
            "bar": _ReaderChoice("Vertical bar", "|"),
            "none": _ReaderChoice("None: one column", ""),
        },
    ),
    "decimal": _ReaderMenu(
        "Decimal mark",
        {
            "auto": _AUTOMATIC,
            "point": _ReaderChoice("Point: 1,234.5", "."),
            "comma": _ReaderChoice("Comma: 1.234,5", ","),
        },
    ),
    "totals": _ReaderMenu(
        "The last row is",
        {
            "auto": _AUTOMATIC,
            "totals": _ReaderChoice("Totals: exclude it", True),
            "data": _ReaderChoice("Data: keep it", False),
        },
    ),
}
"""By the keyword of `read_table`, which is also the link parameter."""
_HEADER_LABELS = {"auto": "Automatic", "none": "No header"} | {
    str(row): f"Row {row}" for row in range(1, 201)
}
_FILE_ID_LENGTH = 16  # hexadecimal digits
_MAX_STORED_UPLOADS = 10  # for each source, and together within `FILE_BYTES`

MISSING_FILE_MESSAGE = (
    "Upload the file again: a reload or a link does not keep it. Its settings are kept, and apply as soon "
    "as you upload the same file."
)


@dataclass(frozen=True, eq=False)
class Upload:
    """An uploaded file, or pasted cells. `compute` keys it by identity, and so never hashes `content`."""

    name: str
    content: bytes = field(repr=False)
    is_pasted: bool = False

    @cached_property
    def file_id(self) -> str:
        """The digest of `content`, which identifies the file whatever its name."""
        return hashlib.sha256(self.content).hexdigest()[:_FILE_ID_LENGTH]


@dataclass
class _UploadSlot:
    """The uploads of one source. They persist across pages, unlike a Streamlit widget's own value."""

    uploads: dict[str, Upload] = field(default_factory=dict)
    """By `file_id`, oldest first. A replaced file is kept for the browser's Back."""
    widget_key: str = field(default_factory=lambda: uuid4().hex)
    widget_upload: Upload | None = None
    """The file that the uploader widget displays."""


def get_upload(source: str) -> Upload | None:
    """Return the file selected for `source`, or None if there is none or this session does not have it."""
    return _get_slot(source).uploads.get(links.get_file_id(source))


def use_upload(source: str) -> Upload | None:
    """Return `get_upload` of the page's selected `source`, and name the file in the URL."""
    links.keep_settings([FILE_KEY])
    return get_upload(source)


def render_file_uploader(
    label: str,
    source: str,
    *,
    on_change: Callable[[Upload | None], None] | None = None,
    **widget_options: Any,
) -> None:
    """Render a file uploader for `source`. `on_change` gets each new upload, or None on its removal."""
    slot, upload = _get_slot(source), get_upload(source)
    if slot.widget_upload and (slot.widget_upload is not upload or not st.session_state.get(slot.widget_key)):
        slot.widget_key, slot.widget_upload = uuid4().hex, None  # Only a new key empties the widget.
    widget_key = slot.widget_key

    def set_upload(new_upload: Upload | None) -> None:
        _store_upload(source, new_upload)
        if on_change:
            on_change(new_upload)

    def store_file() -> None:
        file = st.session_state[widget_key]
        slot.widget_upload = Upload(file.name, file.getvalue()) if file else None
        if file:  # The widget is also empty while a file is being replaced, so that is not a removal.
            set_upload(slot.widget_upload)

    with st.container(key="uploader", gap="xxsmall"):
        st.file_uploader(label, key=widget_key, on_change=store_file, **widget_options)
        if upload:
            st.button(
                f"Remove {escape_markdown(upload.name)}",
                key=f"remove-{source}",
                icon=":material/close:",
                type="tertiary",
                on_click=set_upload,
                args=(None,),
            )


def render_paste_area(label: str, source: str) -> None:
    """Render a text area for cells copied from a spreadsheet, whose content is the upload of `source`."""
    key, upload = f"text-{source}", get_upload(source)

    def store_text() -> None:
        text = st.session_state[key]
        pasted = Upload("pasted cells", text.encode(errors="replace"), is_pasted=True)
        _store_upload(source, pasted if text.strip() else None)

    links.synchronize_widget(key, upload.content.decode() if upload else "")
    hint = "Copy cells from a spreadsheet, paste them here, and press Ctrl+Enter."
    st.text_area(label, key=key, on_change=store_text, placeholder=hint)


def render_reader_controls(upload: Upload) -> dict[str, Any]:
    """Render the overrides for parsing a file, and return those that are set as keywords of `read_table`."""
    options: dict[str, Any] = {}
    sheet_names: list[str] = []
    with suppress(InputError):  # `read_upload` reports the error.
        sheet_names = compute(_read_sheet_names, upload, private=True)
    if len(sheet_names) > 1:
        sheet_labels = {"": "The first with numbers"} | {name: name for name in sheet_names}
        options["sheet"] = controls.render_choice("Sheet", "sheet", sheet_labels) or None
    with st.expander("How the file is read"):
        header = controls.render_choice("Header row", "header", _HEADER_LABELS)
        options["header"] = None if header == "auto" else 0 if header == "none" else int(header)
        for keyword, menu in _READER_MENUS.items():
            labels = {value: choice.label for value, choice in menu.choices.items()}
            options[keyword] = menu.choices[controls.render_choice(menu.label, keyword, labels)].argument
    return {keyword: argument for keyword, argument in options.items() if argument is not None}


def read_upload(upload: Upload, options: Mapping[str, Any]) -> Table:
    """Return the table in `upload`. If the file is ambiguous, render the question and halt the page."""
    try:
        return compute(_read_table, upload, options, private=True)
    except AmbiguousTable as error:
        _render_question(error)


def _render_question(error: AmbiguousTable) -> NoReturn:
    st.info(escape_markdown(error.question), icon=":material/help:")
    link_values = {choice.argument: value for value, choice in _READER_MENUS[error.option].choices.items()}
    with st.container(horizontal=True):
        for meaning, argument in error.answers.items():
            label = escape_markdown(meaning.capitalize())
            st.button(label, on_click=controls.bind_value(error.option, link_values[argument]))
    halt_page()


def _get_slot(source: str) -> _UploadSlot:
    return st.session_state.setdefault(f"_uploads-{source}", _UploadSlot())


def _store_upload(source: str, upload: Upload | None) -> None:
    """Select `upload` for `source`. None removes the source's files from the session."""
    uploads = _get_slot(source).uploads
    if upload is None:
        uploads.clear()
    else:
        uploads.pop(upload.file_id, None)
        uploads[upload.file_id] = upload
    while len(uploads) > 1 and (
        len(uploads) > _MAX_STORED_UPLOADS
        or sum(len(stored.content) for stored in uploads.values()) > FILE_BYTES.max_value
    ):
        del uploads[next(iter(uploads))]
    links.select_file(source, upload.file_id if upload else "")


def _read_sheet_names(upload: Upload) -> list[str]:
    return read_sheet_names(upload.content)


def _read_table(upload: Upload, options: Mapping[str, Any]) -> Table:
    return read_table(upload.content, **options)
