"""A session's settings, which persist across pages and are mirrored in the URL's query string.

Pages call `open_page`, and otherwise use `controls`, which is built on `read_setting` and `write_setting`.
The session's `SettingStore` is the only source of values; widgets and the URL display it. A URL lists the
settings of its page that differ from their defaults, so following a link resets every setting that it omits.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn
from urllib.parse import urlencode

import streamlit as st

from explorer.ui.framework import history
from explorer.ui.framework.navigation import PageSpec
from explorer.ui.framework.query_length import is_placeholder, shorten_query
from explorer.ui.framework.scopes import (
    FILE_KEY,
    GLOBAL_KEYS,
    OWNER_KEYS,
    Query,
    QueryValues,
    Scope,
    SettingStore,
)
from explorer.ui.framework.text import format_code_span

_NO_PAGE = PageSpec("", "", "")
_MAX_SNAPSHOT_COUNT = 200  # Browsers keep 50 to 100 history entries.


class LinkReport(NamedTuple):
    """The differences between the URL and the settings. Each item is Markdown that names a setting."""

    ignored: list[str]
    """The parameters of the incoming link that are invalid, with the reason."""
    shortened: list[str]
    """The settings that are too long for the URL."""
    missing: list[str]
    """The settings that were too long for the incoming link, and are not in this session."""


@dataclass
class _LinkState:
    page: PageSpec = _NO_PAGE
    scripts: Mapping[str, Any] = field(default_factory=dict)
    """The `st.Page` of each page name."""
    store: SettingStore = field(default_factory=SettingStore)
    url_query: Query = field(default_factory=dict)
    """The query that the browser shows, once it has received the messages sent so far."""
    url_overrides: dict[tuple[Scope, str], QueryValues] = field(default_factory=dict)
    """The text that the URL shows instead of the stored one. It is empty for a default or unused setting."""
    snapshots: dict[tuple[str, str], Query] = field(default_factory=dict)
    """The full settings behind each page name and query string that this session has shown, oldest first."""
    pending_query: Query | None = None
    """The settings that `open_page` is passing to the next page."""
    history_query: Query | None = None
    """The query of the entry that Back or Forward has opened, until it is loaded."""
    has_user_change: bool = False
    """Whether the next update of the URL adds a history entry."""
    unchecked_keys: set[str] = field(default_factory=set)
    """The parameters of the incoming link that no control has read yet."""
    used_keys: set[str] = field(default_factory=set)
    """The keys read or kept in this run."""
    labels: dict[str, str] = field(default_factory=dict)
    """The Markdown labels of this run's text fields, by key."""
    synchronized_widget_keys: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    is_run_complete: bool = True
    is_first_run: bool = True


def encode_query_values(value: object) -> QueryValues:
    """Return a control's `value` as the values of its query parameter."""
    if isinstance(value, list | tuple):
        return [text for item in value for text in encode_query_values(item)] or [""]
    if isinstance(value, bool):
        return ["on" if value else "off"]
    if isinstance(value, float):
        return [f"{value:.12g}"]
    return ["" if value is None else str(value)]


def open_page(name: str, settings: Mapping[str, object]) -> NoReturn:
    """Switch to page `name` with `settings`, by key, and all others at their defaults. Not for callbacks.

    `if st.button("Show me"): open_page("walk", {"n": 3, "body": "simplex", "s": -0.5})`
    """
    state = _get_state()
    query = {key: texts for key, texts in get_active_settings().items() if key in GLOBAL_KEYS}
    state.pending_query = query | {key: encode_query_values(value) for key, value in settings.items()}
    state.has_user_change = False
    # Streamlit changes the query before the path, so any other query would enter the old page's history.
    unchanged_query = history.mark_as_replacement(state.url_query, state.page.name)
    st.switch_page(state.scripts[name], query_params=unchanged_query)


def read_setting[Value](
    key: str,
    default: Value,
    parse: Callable[[QueryValues], Value],
    repair: Callable[[QueryValues], Value] | None = None,
) -> Value:
    """Return the setting `key`, or `default` if it is unset or invalid.

    For invalid text, `parse` raises a `ValueError` whose message is Markdown that says what is expected.
    `repair` returns the usable part of a value that was valid when it was set.
    """
    state = _get_state()
    entry = get_scope(key), key
    texts, value = state.store.texts.get(entry), default
    is_from_link = key in state.unchecked_keys
    state.unchecked_keys.discard(key)
    state.used_keys.add(key)
    if texts is None or is_placeholder(texts):
        return default
    try:
        value = parse(texts)
    except ValueError as error:
        # A stored value may be invalid only temporarily, as when another control narrows its range.
        if is_from_link:
            _reject_parameter(state, key, f"{format_code_span(key + '=' + ', '.join(texts))} ({error})")
        elif repair:
            value = repair(texts)
    encoded = encode_query_values(value)
    state.url_overrides[entry] = [] if encoded == encode_query_values(default) else encoded
    return value


def write_setting(key: str, value: object, default: object, scope: Scope | None = None) -> None:
    """Set the value that `read_setting` returns for `key` in `scope`, by default the current one."""
    state = _get_state()
    entry = scope or get_scope(key), key
    state.store.texts[entry] = encode_query_values(value)
    if state.store.texts[entry] == encode_query_values(default):
        del state.store.texts[entry]
    state.url_overrides.pop(entry, None)
    state.unchecked_keys.clear()  # The page now differs from the link, whose parameters may no longer apply.
    state.has_user_change = True


def get_scope(key: str) -> Scope:
    """Return the scope of `key` on the current page, for the selected source, file and sheet."""
    state = _get_state()
    return state.store.get_scope(state.page, key)


def get_active_settings() -> Query:
    """Return the text of the settings that apply on this page, with or without a visible control."""
    state = _get_state()
    return state.store.get_active_settings(state.page)


def has_setting(key: str, scope: Scope) -> bool:
    """Return whether `key` has been set in `scope`."""
    return (scope, key) in _get_state().store.texts


def keep_settings(keys: Iterable[str]) -> None:
    """Keep the settings `keys` in the URL, although they have no control in this run."""
    state = _get_state()
    for key in keys:
        state.used_keys.add(key)
        state.unchecked_keys.discard(key)
        state.url_overrides.pop((get_scope(key), key), None)


def get_file_id(source: str) -> str:
    """Return the digest of the file selected for `source`, a value of `data` or `body`, or "" for none."""
    return _get_state().store.texts.get((_get_source_scope(source), FILE_KEY), [""])[-1]


def select_file(source: str, file_id: str) -> None:
    """Select the file with the digest `file_id` for `source`, or none for "", and so that file's settings."""
    scope = _get_source_scope(source)
    # A link that names no file, such as `data=pasted&columns=x`, describes the first one that is given.
    _get_state().store.move_settings((*scope, ""), (*scope, file_id))
    write_setting(FILE_KEY, file_id, "", scope)


def is_setting_missing(key: str) -> bool:
    """Return whether the value of `key` was too long for the incoming link, and has not been set since."""
    return is_placeholder(_get_state().store.texts.get((get_scope(key), key), [""]))


def reset_missing_settings() -> None:
    """Reset the settings that were too long for the incoming link to their defaults."""
    for key in filter(is_setting_missing, get_active_settings()):
        write_setting(key, None, default=None)


def register_label(key: str, label: str) -> None:
    """Name the setting `key` by the Markdown `label` in this run's `LinkReport`."""
    _get_state().labels[key] = label


def synchronize_widget(widget_key: str, value: object) -> None:
    """Make the widget `widget_key` show `value`. Call it before rendering the widget."""
    synchronized_keys = _get_state().synchronized_widget_keys
    # After a page switch the server has discarded its widgets, but the browser shows their old values.
    # An unconditional assignment would reset a slider while it is being dragged.
    if widget_key not in synchronized_keys or st.session_state.get(widget_key, value) != value:
        st.session_state[widget_key] = value
    synchronized_keys.add(widget_key)


def prepare_navigation() -> None:
    """Detect Back and Forward, or add the user's last change to the history.

    Call it in a hidden container, before `st.navigation` changes the URL's path.
    """
    state = _get_state()
    placeholder = st.empty()  # on every run, so that the elements after it keep their indices
    if not state.page.name:
        return
    # On any other run the URL may be older than the settings, so it is ignored.
    if history.is_back_or_forward(placeholder):
        state.history_query, state.has_user_change = history.read_url_query(), False
    elif state.has_user_change and state.history_query is None:
        _update_url(state)


def begin_run(page: PageSpec, scripts: Mapping[str, Any]) -> None:
    """Start a run of `page`, and load the link or the history entry that opened it, if any."""
    state = _get_state()
    is_new_session, is_new_page = not state.page.name, page != state.page
    link, state.pending_query = state.pending_query, None
    entry_query, state.history_query = state.history_query, None
    if is_new_session:
        link = state.url_query = history.read_url_query()
    elif is_new_page and link is None and entry_query is None:
        # Streamlit drops the mark of Back or Forward if another run follows at once. A click sends no query.
        query = history.read_url_query()
        if query and query != state.url_query and _make_snapshot_key(page, query) in state.snapshots:
            entry_query = query
    state.page, state.scripts, state.is_first_run = page, scripts, is_new_session
    state.used_keys, state.labels, state.is_run_complete = set(), {}, True
    if not is_new_page and link is None and entry_query is None:
        return
    state.url_overrides, state.synchronized_widget_keys = {}, set()
    state.warnings, state.unchecked_keys = [], set()
    if entry_query is not None:
        _restore_history_entry(state, entry_query)
        return
    if link is not None:
        state.store.load_query(page, link)
        state.unchecked_keys = set(link)
        state.has_user_change = not is_new_page
    if not is_new_session:
        _update_url(state, is_forced=True)


def mark_run_incomplete() -> None:
    """Record that this run skipped some controls, so that `end_run` keeps their query parameters."""
    _get_state().is_run_complete = False


def end_run() -> LinkReport:
    """Update the URL, and return how it differs from the settings."""
    state = _get_state()
    settings = get_active_settings()
    missing_keys = [key for key, texts in settings.items() if is_placeholder(texts)]
    if state.is_run_complete:
        for key in settings:
            if key not in state.used_keys and key not in missing_keys:
                state.url_overrides[get_scope(key), key] = []
                if key in state.unchecked_keys:
                    _reject_parameter(
                        state, key, f"{format_code_span(key)} (no such control is on this page)"
                    )
        state.unchecked_keys.clear()
    shortened_keys = _update_url(state)
    warnings, state.warnings = state.warnings, []

    def format_names(keys: list[str]) -> list[str]:
        return [f"“{state.labels[key]}”" if key in state.labels else format_code_span(key) for key in keys]

    return LinkReport(warnings, format_names(shortened_keys), format_names(missing_keys))


def _get_state() -> _LinkState:
    return st.session_state.setdefault("_link_state", _LinkState())


def _get_source_scope(source: str) -> Scope:
    return get_scope(FILE_KEY)[0], source


def _reject_parameter(state: _LinkState, key: str, warning: str) -> None:
    state.warnings.append(warning)
    if key not in OWNER_KEYS:  # The link's other parameters are stored under an owner's text.
        del state.store.texts[get_scope(key), key]


def _restore_history_entry(state: _LinkState, query: Query) -> None:
    """Load the settings behind `query`, and leave the URL alone: the user may already be at another entry."""
    settings = state.snapshots.get(_make_snapshot_key(state.page, query), query)
    state.store.load_query(state.page, settings)
    state.url_query = query
    state.url_overrides = {(get_scope(key), key): [] for key in settings if key not in query}


def _make_snapshot_key(page: PageSpec, query: Query) -> tuple[str, str]:
    return page.name, urlencode(sorted(query.items()), doseq=True)


def _update_url(state: _LinkState, *, is_forced: bool = False) -> list[str]:
    """Write the settings to the URL, and return the keys of those that are too long for it.

    `is_forced` writes an unchanged query too, for when the browser has changed the URL by itself.
    """
    settings = get_active_settings()
    visible = {key: state.url_overrides.get((get_scope(key), key), texts) for key, texts in settings.items()}
    query, shortened_keys = shorten_query({key: texts for key, texts in visible.items() if texts})
    snapshot_key = _make_snapshot_key(state.page, query)
    state.snapshots.pop(snapshot_key, None)
    state.snapshots[snapshot_key] = settings
    if len(state.snapshots) > _MAX_SNAPSHOT_COUNT:
        del state.snapshots[next(iter(state.snapshots))]
    if query != state.url_query or is_forced:
        # In the first run, the browser may not have run the script that replaces entries yet.
        if state.has_user_change or state.is_first_run:
            history.push_url_query(query)
        else:
            history.replace_url_query(query, state.page.name)
    state.url_query, state.has_user_change = query, False
    return shortened_keys
