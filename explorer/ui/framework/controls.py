"""Widgets whose values are stored in the URL, and persist when the user switches page.

Each takes a `label`, then a `key`: its query parameter, and the start of its widget key. Keys are scoped to
their page, so two pages may use the same one, except for the shared keys in `scopes`. `widget_options`
(`help`, `disabled`, `format`, `width`, `label_visibility`...) go to the Streamlit widget. An invalid value in
a link leaves the control at its default, and the page shows a warning.

    degree = controls.render_slider("Degree", "degree", 2, 8, default=4, step=2)
    view = controls.render_choice("View", "view", {"flat": "Contours", "3d": "Surface"}, widget="buttons")
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import streamlit as st

from explorer.ui.framework import links
from explorer.ui.framework.links import encode_query_values
from explorer.ui.framework.page import halt_page
from explorer.ui.framework.scopes import QueryValues, get_owner_values
from explorer.ui.framework.text import escape_markdown

HIDDEN_LABEL: dict[str, Any] = {"label_visibility": "collapsed"}
"""Widget options for a control whose label is for screen readers only."""

MAX_SEED = 2**32 - 1

# A link holds 12 significant digits, so an end of a range may be read back slightly outside the range.
_RANGE_RELATIVE_TOLERANCE = 1e-11
_MAX_LISTED_OPTIONS = 12  # keeps the warning about an invalid option to a line or two


def render_slider[Number: (int, float)](
    label: str,
    key: str,
    min_value: Number,
    max_value: Number,
    *,
    default: Number,
    step: Number | None = None,
    **widget_options: Any,
) -> Number:
    """Render a slider over evenly spaced numbers. For integers, a link's value must also be on a `step`."""
    value = links.read_setting(key, default, _make_number_parser(min_value, max_value, step))
    st.slider(label, min_value, max_value, value, step, **_bind_widget(key, value, default), **widget_options)
    return value


def render_select_slider[Number: (int, float)](
    label: str,
    key: str,
    options: Iterable[Number],
    *,
    default: Number,
    format_func: Callable[[Number], str] = "{:g}".format,
    link_range: tuple[Number, Number] | None = None,
    **widget_options: Any,
) -> Number:
    """Render a slider over unevenly spaced `options`, such as 1, 2, 5, 10.

    A link may hold any number in `link_range`, which defaults to the range of `options`.
    """
    values = list(options)
    values.append(default)
    min_value, max_value = link_range or (min(values), max(values))
    value = links.read_setting(key, default, _make_number_parser(min_value, max_value))
    values.append(value)
    # The widget identifies options by label. Of two with equal labels, the current value must remain.
    values = sorted({format_func(option): option for option in values}.values())
    st.select_slider(label, values, value, format_func, **_bind_widget(key, value, default), **widget_options)
    return value


def render_number_input[Number: (int, float)](
    label: str,
    key: str,
    min_value: Number,
    max_value: Number,
    *,
    default: Number,
    step: Number | None = None,
    **widget_options: Any,
) -> Number:
    """Render an input field for a number."""
    value = links.read_setting(key, default, _make_number_parser(min_value, max_value))
    binding = _bind_widget(key, value, default)
    st.number_input(label, min_value, max_value, value, step, **binding, **widget_options)
    return value


def render_choice[Value](
    label: str,
    key: str,
    options: Mapping[Value, str] | Iterable[Value],
    *,
    default: Value | None = None,
    widget: Literal["menu", "buttons", "radio"] = "menu",
    revision: str = "",
    **widget_options: Any,
) -> Value:
    """Render a choice of one of `options`, by default the first. A mapping gives plain-text labels.

    The browser identifies an option by its label, so `revision` must change whenever a value's label does.
    """
    labels = _get_option_labels(options)
    values = list(labels)
    default_value = values[0] if default is None else default
    value = links.read_setting(key, default_value, lambda texts: parse_option(values, texts[-1]))
    widget_options |= _bind_widget(key, value, default_value, revision)

    def format_markdown_label(option: Value) -> str:
        return escape_markdown(labels[option])

    if widget == "menu":
        st.selectbox(label, values, values.index(value), labels.__getitem__, **widget_options)
    elif widget == "radio":
        st.radio(label, values, values.index(value), format_markdown_label, **widget_options)
    else:
        widget_options |= {"default": value, "required": True, "format_func": format_markdown_label}
        st.segmented_control(label, values, **widget_options)
    return value


def render_multiselect[Value](
    label: str,
    key: str,
    options: Mapping[Value, str] | Iterable[Value],
    *,
    default: Sequence[Value] = (),
    max_selections: int | None = None,
    **widget_options: Any,
) -> list[Value]:
    """Render a choice of up to `max_selections` of `options`, and return them in order of selection."""
    labels = _get_option_labels(options)
    values = list(labels)

    def parse_selection(texts: QueryValues) -> list[Value]:
        selection = [parse_option(values, text) for text in dict.fromkeys(texts) if text]
        if max_selections is not None and len(selection) > max_selections:
            raise ValueError(f"at most {max_selections} can be chosen")
        return selection

    def repair_selection(texts: QueryValues) -> list[Value]:
        values_by_text = {encode_query_values(value)[0]: value for value in values}
        selection = [values_by_text[text] for text in texts if text in values_by_text]
        return selection[:max_selections] or list(default)

    value = links.read_setting(key, list(default), parse_selection, repair_selection)
    widget_options |= _bind_widget(key, value, default)
    st.multiselect(label, values, value, labels.__getitem__, max_selections=max_selections, **widget_options)
    return value


def render_toggle(label: str, key: str, *, default: bool = False, **widget_options: Any) -> bool:
    """Render a switch, whose value in a link is `on` or `off`."""
    value = links.read_setting(key, default, lambda texts: parse_option([True, False], texts[-1]))
    st.toggle(label, value, **_bind_widget(key, value, default), **widget_options)
    return value


def render_text_input(
    label: str, key: str, *, default: str = "", line_count: int = 1, **widget_options: Any
) -> str:
    """Render a text field that is `line_count` lines high. Halt the page if a link has lost its text."""
    value = links.read_setting(key, default, lambda texts: texts[-1])
    links.register_label(key, label)
    if is_missing := links.is_setting_missing(key):
        value = ""
    widget_options |= _bind_widget(key, value, default)
    if line_count == 1:
        st.text_input(label, value, **widget_options)
    else:
        st.text_area(label, value, 52 + 21 * line_count, **widget_options)
    if is_missing:
        halt_page()
    return value


def render_view_selector(options: Mapping[str, str]) -> str:
    """Render the row of buttons that selects one of a page's views."""
    return render_choice("View", "view", options, widget="buttons", **HIDDEN_LABEL)


def render_seed_input(help: str | None = None) -> int:
    """Render the input field for a page's random seed."""
    return render_number_input("Seed", "seed", 0, MAX_SEED, default=0, help=help)


def create_row() -> st.delta_generator.DeltaGenerator:
    """Return a container that lays out controls horizontally, and wraps."""
    return st.container(horizontal=True, vertical_alignment="center", gap="medium")


def set_value(key: str, value: object, *, default: object = ...) -> None:
    """Set a control of the current page, from a widget callback or before the control is rendered."""
    links.write_setting(key, value, default)


def bind_value(key: str, value: object) -> Callable[[], None]:
    """Return a callback that sets a control for the current file, even if another is selected by then."""
    return partial(links.write_setting, key, value, ..., links.get_scope(key))


def parse_option[Value](values: Sequence[Value], text: str) -> Value:
    """Return the item of `values` that a link encodes as `text`. Raise `ValueError` if there is none."""
    for value in values:
        if encode_query_values(value) == [text]:
            return value
    listed = ", ".join(
        escape_markdown(encode_query_values(value)[0]) for value in values[:_MAX_LISTED_OPTIONS]
    )
    raise ValueError(f"the choices are {listed}{'…' if len(values) > _MAX_LISTED_OPTIONS else ''}")


def _bind_widget(key: str, value: object, default: object, revision: str = "") -> dict[str, Any]:
    """Set the widget's state to `value`, and return the options that write its changes to the setting."""
    scope = links.get_scope(key)
    # Each file has its own widgets, so that a value that the browser still holds cannot reach another file.
    widget_key = "@".join([key, *get_owner_values(scope), revision]).rstrip("@")
    links.synchronize_widget(widget_key, value)

    def store_value() -> None:
        links.write_setting(key, st.session_state[widget_key], default, scope)

    return {"key": widget_key, "on_change": store_value}


def _make_number_parser[Number: (int, float)](
    min_value: Number, max_value: Number, step: Number | None = None
) -> Callable[[QueryValues], Number]:
    is_integer = isinstance(min_value, int)
    expected = "an integer" if is_integer else "a number"
    message = f"it must be {expected} from {min_value:,.10g} to {max_value:,.10g}"
    lower = min_value - _RANGE_RELATIVE_TOLERANCE * abs(min_value)
    upper = max_value + _RANGE_RELATIVE_TOLERANCE * abs(max_value)

    def parse_number(texts: QueryValues) -> Number:
        try:
            value = type(min_value)(texts[-1])
        except ValueError:
            raise ValueError(message) from None
        if not lower <= value <= upper:
            raise ValueError(message)
        if is_integer and step and (value - min_value) % step:
            raise ValueError(f"{message}, in steps of {step}")
        return min(max(value, min_value), max_value)

    return parse_number


def _get_option_labels[Value](options: Mapping[Value, str] | Iterable[Value]) -> Mapping[Value, str]:
    return options if isinstance(options, Mapping) else {option: str(option) for option in options}
