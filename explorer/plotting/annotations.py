"""Text annotations for Plotly layouts."""

from explorer.plotting.marks import Trace


def build_annotation(text: str, x: float, y: float, color: str, **properties: object) -> Trace:
    """Return an annotation at (`x`, `y`) without an arrow. `properties` override its Plotly attributes."""
    defaults = {"text": text, "x": x, "y": y, "showarrow": False, "font": {"color": color, "size": 15}}
    return defaults | properties
