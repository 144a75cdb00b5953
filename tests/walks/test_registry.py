"""Each registry entry describes its walk correctly, and an unknown name is an error at every entry point."""

import numpy as np
import pytest

import explorer as ex
from explorer.densities.target import Target
from explorer.walks.steps.registry import WALK_DEFINITIONS, get_definition_for_settings
from explorer.walks.steps.state import ACCEPTED
from explorer.walks.tuning.planning import plan_walk
from explorer.walks.tuning.step_size import build_default_walk, tune_walk
from explorer.walks.walkers import WalkerEnsemble
from explorer.walks.watching.long_run import long_run
from explorer.walks.watching.recording import estimate_stationary_acceptance, record

TARGET = Target(ex.Gaussian(), ex.Box([-1, -2, -1], [2, 1, 1]))
ENTRY_POINTS = {
    "sample": lambda name: ex.sample(TARGET.density, TARGET.body, walk=name),
    "plan_walk": lambda name: plan_walk(TARGET, name),
    "build_default_walk": lambda name: build_default_walk(name, TARGET),
    "tune_walk": lambda name: tune_walk(
        name, WalkerEnsemble(TARGET, TARGET.center, build_default_walk("ball", TARGET))
    ),
    "record": lambda name: record(TARGET, long_run(TARGET), [name], radius=0.5),
    "acceptance": lambda name: estimate_stationary_acceptance(TARGET, long_run(TARGET), name, 0.5),
}


@pytest.mark.parametrize("call", ENTRY_POINTS.values(), ids=ENTRY_POINTS)
def test_entry_point_unknown_walk_raises_and_lists_walks(call):
    with pytest.raises(ex.InputError, match=f"no walk called 'gibbs'.*{', '.join(WALK_DEFINITIONS)}"):
        call("gibbs")


@pytest.mark.parametrize("name", WALK_DEFINITIONS)
def test_tune_walk_registered_name_returns_its_settings_type(name):
    assert get_definition_for_settings(build_default_walk(name, TARGET)) is WALK_DEFINITIONS[name]


@pytest.mark.parametrize("name", WALK_DEFINITIONS)
def test_sample_radius_limits_steps_exactly_when_walk_has_one(name):
    options = {"walk": name, "radius": 0.001, "thin": 1, "warmup": 0, "draws": 40, "seed": 0}
    if WALK_DEFINITIONS[name].has_radius:
        result = ex.sample(TARGET.density, TARGET.body, **options)
        assert result.walk == name and 0 < np.abs(np.diff(result.draws, axis=1)).max() < 0.01
    else:
        with pytest.raises(ex.InputError, match="has no radius"):
            ex.sample(TARGET.density, TARGET.body, **options)


@pytest.mark.parametrize("name", WALK_DEFINITIONS)
def test_record_registered_walk_has_declared_geometry(name):
    definition = WALK_DEFINITIONS[name]
    (recording,) = record(TARGET, long_run(TARGET), [name], radius=0.5)
    step_count = len(recording.proposals)
    assert recording.title == definition.title
    assert definition.has_radius or recording.tallies[-1, ACCEPTED] == step_count
    if definition.compute_ellipsoids is None:
        assert recording.polylines.shape == (step_count, definition.polyline_point_count, 3)
        assert np.isfinite(recording.polylines[:, 0]).any()
    else:
        assert recording.ellipsoids.shape == (step_count if definition.has_varying_ellipsoids else 1, 3, 3)
