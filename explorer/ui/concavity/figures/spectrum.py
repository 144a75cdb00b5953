"""The diagram of each theorem's range of s, as HTML."""

import math

import numpy as np

from explorer.densities.spectrum import borell_kappa, compute_concavity_threshold
from explorer.plotting.style import BLUE, GRAY, GREEN, ORANGE, PURPLE, RED, SKY, apply_opacity
from explorer.ui.concavity.notation import build_concavity_ticks

_BAR_STYLE = "line-height:1.55em;padding-left:0.4em;border-radius:3px;overflow:hidden;white-space:nowrap"
_CONTAINER_STYLE = "position:relative;height:11em;font-size:clamp(0.55rem, 1.1vw, 0.88rem)"
_TIE_BREAK = 1e-6  # Sends the labels of two coincident markers to opposite sides.


def build_spectrum_html(n: int, tested_s: float, largest_s: float) -> str:
    """Return the diagram for dimension `n`. Its ticks are evenly spaced, whatever their values of s."""
    ticks = build_concavity_ticks(n)
    spacing = 100 / len(ticks)

    def compute_position(s: float) -> float:
        """Return the horizontal position of `s`, in per cent."""
        return spacing * (0.5 + float(np.interp(math.atan(s), np.arctan(list(ticks)), range(len(ticks)))))

    elements = []
    for s, tick in ticks.items():
        left, label = compute_position(s), f"<b>{tick.text}</b><br>{tick.name}<br>{_format_kappa(s, n)}"
        elements += [
            _build_div(left, 0, 1.5, f"height:5.4em;border-left:1px solid {apply_opacity(GRAY, 0.5)}"),
            _build_div(left - spacing / 2, spacing, 7, "text-align:center;line-height:1.2", label),
        ]

    threshold = compute_concavity_threshold(n)
    bars = [
        (0, 0.0, 1.0, GREEN, "Theorem 1: 2d/D"),
        (1, -1 / n, 1.0, PURPLE, "Theorem 2: a constant that depends on κ"),
        (2, threshold, 1.0, SKY, "Theorem 3: d/D"),
    ]
    if n > 1:
        bars.append((2, -math.inf, threshold, RED, "Theorem 4: no bound"))
    for row, min_s, max_s, color, label in bars:
        left, style = compute_position(min_s), f"{_BAR_STYLE};background:{apply_opacity(color, 0.3)}"
        elements.append(_build_div(left, compute_position(max_s) - left, 1.7 + 1.7 * row, style, label))

    density_left, tested_left = compute_position(largest_s), compute_position(tested_s)
    for left, other_left, color, dash, label in (
        (density_left, tested_left + _TIE_BREAK, BLUE, "solid", "this density"),
        (tested_left, density_left - _TIE_BREAK, ORANGE, "dashed", "tested s"),
    ):
        # A label is centred on its marker, or shifted away from the other marker if that is close.
        shift = 50 if abs(other_left - left) > spacing else 105 if other_left > left else -5
        html = f'<b style="position:absolute;white-space:nowrap;transform:translateX({-shift}%)">{label}</b>'
        elements += [
            _build_div(left, 0, 0, f"color:{color}", html),
            _build_div(left, 0, 1.4, f"height:5.5em;margin-left:-1px;border-left:2px {dash} {color}"),
        ]
    content = "".join(elements)
    return f'<div role="figure" aria-label="The spectrum of s" style="{_CONTAINER_STYLE}">{content}</div>'


def _build_div(left: float, width: float, top: float, style: str, content: str = "") -> str:
    """Return an absolutely positioned element: `left` and `width` are in per cent, and `top` is in em."""
    position = f"position:absolute;left:{left:.2f}%;width:{width:.2f}%;top:{top}em"
    return f'<div style="{position};{style}">{content}</div>'


def _format_kappa(s: float, n: int) -> str:
    kappa = borell_kappa(s, n)
    if kappa is None:
        return "no κ"
    return f"κ = 1/{n + 1}" if s == 1 else f"κ = {kappa:.3g}".replace("inf", "∞").replace("-", "−")
