"""The table of pages, in the order of the navigation bar. The first is the landing page."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PageSpec:
    """The script `pages/<name>.py`, served at `/<name>`."""

    name: str
    title: str
    icon: str
    """The name of a Material symbol."""
    max_dimension: int = 0
    """The largest dimension that the sidebar's problem controls offer. With 0 they are not rendered."""
    has_radius_control: bool = True
    """Whether the problem controls include the ball walk's radius."""
    has_dataset: bool = False
    """Whether it shows the visitor's dataset, which all such pages share."""
    has_slow_charts: bool = False
    """Whether its charts can block the browser. If so it gets a CSS loading indicator, at a small cost."""


PAGES = (
    PageSpec("walk", "Walk", "footprint", max_dimension=100),
    PageSpec("mixing", "Mixing", "blur_on", max_dimension=100),
    PageSpec("concavity", "Concavity", "line_curve", max_dimension=100, has_radius_control=False),
    PageSpec("isoperimetry", "Isoperimetry", "content_cut", max_dimension=100, has_radius_control=False),
    PageSpec("sample", "Sample", "scatter_plot", max_dimension=200, has_radius_control=False),
    PageSpec("fit", "Fit", "area_chart", has_dataset=True, has_slow_charts=True),
    PageSpec("descent", "Descent", "trending_down", has_dataset=True, has_slow_charts=True),
    PageSpec("certificates", "Certificates", "verified", has_slow_charts=True),
    PageSpec("tour", "Tour", "school"),
)
