"""The player's HTML, CSS and JavaScript as strings. There is no build step."""

from pathlib import Path
from typing import NamedTuple

AUTO_SPEED = "auto"
SPEED_LABELS = {AUTO_SPEED: "Auto speed"} | {
    str(frame_rate): f"{frame_rate:,} a second" for frame_rate in (1, 2, 5, 15, 60, 300, 2000)
}
"""The options of the speed menu. A key is `AUTO_SPEED`, or a number of frames per second."""

# The scripts are concatenated into one module and share its scope, so each follows those that it uses.
_SCRIPT_NAMES = (
    "animation",
    "painter",
    "viewport",
    "background",
    "walkers",
    "statistics",
    "renderer",
    "capture",
    "player",
)


class PlayerBundle(NamedTuple):
    """The player's sources. `js` is an ES module whose default export mounts the player."""

    html: str
    css: str
    js: str


def load_player_bundle() -> PlayerBundle:
    """Read the player's source files."""
    options = "".join(f'<option value="{speed}">{label}</option>' for speed, label in SPEED_LABELS.items())
    return PlayerBundle(
        html=_read_source("player.html").replace("<!-- speed options -->", options),
        css=_read_source("player.css"),
        js="\n".join(_read_source(f"{name}.js") for name in _SCRIPT_NAMES),
    )


def _read_source(file_name: str) -> str:
    return (Path(__file__).parent / file_name).read_text(encoding="utf-8")
