"""Encodes a scene and its recordings for the player, as JSON with base64 arrays.

`player/animation.js` decodes the result. Keys follow JavaScript's naming convention.
"""

import base64
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer._util.arrays import Array
from explorer.plotting import style
from explorer.plotting.scene import Scene
from explorer.walks.watching.recording import WalkRecording

_UINT16_MAX = 2**16 - 1
# Points are clipped at this many window widths from the window's centre. That is far off screen, and leaves
# 8,192 quantisation levels across the window: a fraction of a pixel each.
_MAX_POINT_DISTANCE = 4
_MAX_CHORD_DISTANCE = 2  # in window widths from the walker, which is also off screen


def build_animation_payload(
    scene: Scene, recordings: Sequence[WalkRecording], names: Sequence[str]
) -> dict[str, Any]:
    """Return the player's input, with one track for each of `recordings`.

    `names` has one name for each coordinate of the target. The player restarts when `runId` changes, and
    redraws at the same time when only `viewId` changes.
    """
    axis_names = [names[axis] for axis in scene.axes]
    titles = " and ".join(recording.title for recording in recordings)
    run_id = recordings[0].identifier
    return {
        "runId": run_id,
        "viewId": hashlib.sha256(repr((run_id, axis_names, scene.limits.tolist())).encode()).hexdigest(),
        "description": (
            f"{titles} in {', '.join(axis_names)}. Space plays and pauses, and the arrow keys step."
        ),
        "colors": {"density": style.BLUE, "outcomes": [style.GREEN, style.ORANGE, style.RED]},
        "scene": _encode_scene(scene, axis_names),
        "tracks": [_encode_track(recording, scene) for recording in recordings],
    }


def _encode_scene(scene: Scene, axis_names: list[str]) -> dict[str, Any]:
    density_grid = None
    if scene.density_grid is not None:
        # The square root keeps the tails visible.
        density_grid = _encode_array(np.ceil(_UINT16_MAX * np.sqrt(scene.density_grid)), "uint16")
    return {
        "axisNames": axis_names,
        "limits": scene.limits.tolist(),
        "hasEqualScales": scene.has_equal_scales,
        "boundingRadius": _compute_bounding_radius(scene),
        "outline": scene.outline.ravel().tolist(),
        "edges": scene.edges.ravel().tolist(),
        "densityGrid": density_grid,
        "samplePoints": _encode_points(scene.sample_points, scene),
        "marginals": [
            {"nodes": nodes.tolist(), "densities": densities.tolist()} for nodes, densities in scene.marginals
        ],
        "hasExactMarginals": scene.has_exact_marginals,
        "marginalLabel": scene.marginal_label,
        "caption": scene.caption,
    }


def _encode_track(recording: WalkRecording, scene: Scene) -> dict[str, Any]:
    axes = list(scene.axes)
    positions = recording.offsets[..., axes] + recording.origin[axes]
    frame_count, walker_count, _ = positions.shape
    track = {
        "title": recording.title,
        "frameCount": frame_count,
        "walkerCount": walker_count,
        "positions": _encode_points(positions, scene),
        "outcomeCounts": _encode_array(recording.tallies, "float64" if walker_count > 1 else "uint16"),
        "cumulativeCosts": _encode_array(recording.cumulative_work, "float32"),
    }
    if recording.proposals is None:
        return track
    proposals = recording.proposals[:, axes]
    track["proposals"] = _encode_points(proposals, scene)
    if recording.ellipsoids is not None:
        factors = recording.ellipsoids[:, axes]
        shape_matrices = _encode_array(factors @ factors.mT, "float32")
        return track | {"proposalShape": "ellipsoid", "ellipsoids": shape_matrices}
    assert recording.polylines is not None
    paths = recording.polylines[..., axes]
    if recording.has_trajectories:
        paths = np.concatenate([positions[:-1], paths, proposals[:, None]], axis=1)
    else:
        # Clipping each coordinate of a very long chord would change its direction, so it is scaled instead.
        displacements = paths - positions[:-1]
        distances = np.abs(displacements / np.ptp(scene.limits, axis=1)).max(axis=2, keepdims=True)
        paths = positions[:-1] + displacements / np.maximum(distances / _MAX_CHORD_DISTANCE, 1)
    is_vertex = np.isfinite(paths).all(axis=2)
    return track | {
        "proposalShape": "path" if recording.has_trajectories else "chord",
        "paths": _encode_points(paths[is_vertex], scene),
        "pathOffsets": _encode_array(np.append(0, is_vertex.sum(axis=1).cumsum()), "uint32"),
    }


def _compute_bounding_radius(scene: Scene) -> float:
    """Return the distance, in window widths, from the window's centre to the farthest visible point."""
    widths = np.ptp(scene.limits, axis=1)
    units = widths.max() if scene.has_equal_scales else widths
    half_diagonal = np.linalg.norm(widths / 2 / units)
    offsets = (scene.outline - scene.limits.mean(axis=1)) / units
    return float(min(half_diagonal, np.linalg.norm(offsets, axis=1).max()) if len(offsets) else half_diagonal)


def _encode_points(points: Array, scene: Scene) -> dict[str, Any]:
    """Quantise `points` to 16 bits a coordinate. A coordinate is decoded as `offset + level * scale`."""
    widths = np.ptp(scene.limits, axis=1)
    offset = scene.limits.mean(axis=1) - _MAX_POINT_DISTANCE * widths
    scale = 2 * _MAX_POINT_DISTANCE * widths / 2**16
    levels = np.rint(np.nan_to_num((points - offset) / scale).clip(0, _UINT16_MAX))
    return _encode_array(levels, "uint16") | {"offset": offset.tolist(), "scale": scale.tolist()}


def _encode_array(array: NDArray[Any], dtype: str) -> dict[str, Any]:
    return {"dtype": dtype, "base64": base64.b64encode(array.astype(dtype).tobytes()).decode()}
