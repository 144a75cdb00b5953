"""The list of walks. To add one, define its `WalkDefinition` in a file of its own and list it here."""

from typing import Any

from explorer.errors import InputError
from explorer.walks.steps import ball, billiard, coordinate, dikin, hit_and_run
from explorer.walks.steps.definition import WalkDefinition, WalkSettings

_DEFINITIONS: tuple[WalkDefinition[Any], ...] = (
    ball.DEFINITION,
    hit_and_run.DEFINITION,
    coordinate.DEFINITION,
    dikin.DEFINITION,
    billiard.DEFINITION,
)

WALK_DEFINITIONS = {definition.name: definition for definition in _DEFINITIONS}
WALK_TITLES = {definition.name: definition.title for definition in _DEFINITIONS}
_DEFINITIONS_BY_TYPE = {definition.settings_type: definition for definition in _DEFINITIONS}


def get_walk_definition(name: str) -> WalkDefinition[Any]:
    """Return the registry entry of the walk `name`, or raise `InputError`."""
    if not isinstance(name, str) or name not in WALK_DEFINITIONS:
        raise InputError(f"There is no walk called {name!r}. Choose from {', '.join(WALK_DEFINITIONS)}.")
    return WALK_DEFINITIONS[name]


def get_definition_for_settings(settings: WalkSettings) -> WalkDefinition[Any]:
    """Return the registry entry of the walk that `settings` parametrise."""
    return _DEFINITIONS_BY_TYPE[type(settings)]
