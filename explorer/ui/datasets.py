"""Controls that select a page's data: an example dataset, an uploaded file or pasted cells.

    with st.sidebar:
        source = render_source_controls()
    table = source.read_table()
    with st.sidebar:
        columns = render_column_controls(source, table, max_count=2)
    result = compute(analyze, table.frame[columns].to_numpy(float), private=source.is_private)

The pages whose `PageSpec` has `has_dataset` share the selection, and the settings of each dataset.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from explorer.tables.catalog import EXAMPLES, ExampleDataset
from explorer.tables.reader import read_table
from explorer.tables.table import Table
from explorer.ui.framework import controls, links
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.page import halt_page
from explorer.ui.uploads import (
    MISSING_FILE_MESSAGE,
    Upload,
    get_upload,
    read_upload,
    render_file_uploader,
    render_paste_area,
    render_reader_controls,
    use_upload,
)

_EXAMPLE_TITLES = {example.path.stem: title for title, example in EXAMPLES.items()}
"""By the value of the link parameter `data`."""
_JSON_PREFIX_BYTES = 200  # Searched for the opening brace.
_DEFAULT_COLUMN_COUNT = 2
_PASTE_LABEL = "Paste cells…"
_PASTE_MESSAGE = "Paste cells into the box in the sidebar, with or without column names."
_MISSING_CELLS_MESSAGE = (
    "Paste the cells again: a reload or a link does not keep them. Their settings are kept, and apply as "
    "soon as you paste the same cells."
)


@dataclass(frozen=True)
class DataSource:
    """An example, or an upload with its `read_table` options. Without either, `prompt` asks for one."""

    example: ExampleDataset | None = None
    upload: Upload | None = None
    reader_options: Mapping[str, Any] = field(default_factory=dict)
    prompt: str = ""

    @property
    def name(self) -> str:
        """The file name. It may be user-supplied, so escape it for display."""
        return self.example.file_name if self.example else self.upload.name if self.upload else ""

    @property
    def is_private(self) -> bool:
        """Whether results computed from the data must stay out of the shared cache."""
        return self.example is None

    @property
    def is_json(self) -> bool:
        """Whether the upload starts as a JSON object, as a saved model does."""
        prefix = self.upload.content[:_JSON_PREFIX_BYTES] if self.upload else b""
        return prefix.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")

    def read_table(self) -> Table:
        """Return the table. A prompt or an error is rendered in the current container, and halts the page."""
        if self.example:
            return compute(read_table, self.example.path)
        if self.upload is None:
            st.info(self.prompt, icon=":material/upload_file:")
            halt_page()
        return read_upload(self.upload, self.reader_options)


def render_source_controls(label: str = "Upload a table") -> DataSource:
    """Render the data menu, and the file uploader or the paste area."""
    stored_upload = get_upload("upload")
    labels = dict(_EXAMPLE_TITLES)
    if stored_upload:
        is_name_taken = stored_upload.name in (*labels.values(), _PASTE_LABEL)
        labels["upload"] = f"{stored_upload.name} (your file)" if is_name_taken else stored_upload.name
    elif _is_upload_selected():
        labels["upload"] = "Your file (upload it again)"
    labels["pasted"] = _PASTE_LABEL
    selected = controls.render_choice("Data", "data", labels, revision=labels.get("upload", ""))
    if selected == "pasted":
        render_paste_area("Cells", selected)
    else:
        formats = (
            "CSV, TSV, text, Excel, OpenDocument or Parquet. Only you can see it, and it is never stored."
        )
        render_file_uploader(label, "upload", on_change=_select_upload, help=formats)
    if selected in _EXAMPLE_TITLES:
        return DataSource(example=EXAMPLES[_EXAMPLE_TITLES[selected]])
    upload = use_upload(selected)
    if upload is None and selected == "pasted":
        return DataSource(prompt=_MISSING_CELLS_MESSAGE if links.get_file_id(selected) else _PASTE_MESSAGE)
    if upload is None:
        return DataSource(prompt=MISSING_FILE_MESSAGE)
    source = DataSource(upload=upload)
    if source.is_json:
        return source
    return DataSource(upload=upload, reader_options=render_reader_controls(upload))


def render_column_controls(source: DataSource, table: Table, max_count: int) -> list[str]:
    """Render a selector of up to `max_count` numeric columns, and return the selected names."""
    if source.example:
        defaults = list(source.example.columns)
    else:
        defaults = table.select_default_columns(_DEFAULT_COLUMN_COUNT)
    return controls.render_multiselect(
        "Columns",
        "columns",
        table.numeric,
        default=defaults[:max_count],
        max_selections=max_count,
        placeholder="Choose columns",
    )


def _is_upload_selected() -> bool:
    return links.get_active_settings().get("data") == ["upload"]


def _select_upload(upload: Upload | None) -> None:
    if upload or _is_upload_selected():
        controls.set_value("data", "upload" if upload else None, default=None)
