"""The cone's controls and the labelled masses that several views of the Isoperimetry page use."""

from collections.abc import Sequence

from explorer.mixing.isoperimetry.cone import ConeCounterexample, counterexample
from explorer.mixing.isoperimetry.marginals import MassErrorKind, MassEstimate
from explorer.mixing.isoperimetry.slabs import Slab
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.numbers import LabeledNumber

CONE_NOTE = "This view builds its own cone, whatever the body and the density in the sidebar."

_EPSILON_OPTIONS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_DELTA_LABELS = {"paper": "(1 + ε)⁻ⁿ"} | {
    f"1e-{power}": numbers.format_number(10.0**-power) for power in (2, 3, 4, 6, 9)
}
_ERROR_NAMES = {MassErrorKind.DISCRETIZATION: "grid error", MassErrorKind.SAMPLING: "standard error"}
_VERDICTS = {True: ":green[met]", False: ":red[**violated**]", None: ":orange[inconclusive]"}
# An error is rounded up to 1e-4 for a mass above 1e-3, which limits the number of digits shown.
_MIN_DISPLAYED_ERROR, _MAX_SMALL_MASS = 1e-4, 1e-3


def render_cone_controls(dimension_key: str, dimensions: Sequence[int], default: int) -> ConeCounterexample:
    """Render the controls for n, ε and δ, and return their cone. `default` is one of `dimensions`."""
    n = controls.render_select_slider(
        "Cone's dimension *n*", dimension_key, dimensions, default=default, width=170
    )
    help_text = "The density is $-1/(n-1-ε)$-concave, just below the threshold."
    epsilon = controls.render_select_slider(
        "Excess ε", "epsilon", _EPSILON_OPTIONS, default=1.0, width=120, help=help_text
    )
    help_text = "The density's pole is at $x_1 = 1/(1+δ)$."
    delta = controls.render_choice("Offset δ", "delta", _DELTA_LABELS, width=125, help=help_text)
    return counterexample(n, epsilon, None if delta == "paper" else float(delta))


def label_mass(label: str, slab: Slab, estimate: MassEstimate) -> LabeledNumber:
    """Return `estimate`, which is the mass of `slab` or a bound on it, for display."""
    value, error = map(float, estimate)
    if value == error == 0:
        return numbers.label_exact(label, 0.0)
    min_error = _MIN_DISPLAYED_ERROR if value > _MAX_SMALL_MASS else 0.0
    return numbers.label_estimate(
        label, value, max(error, min_error), error_name=_ERROR_NAMES[slab.error_kind]
    )


def label_mass_bound(label: str, slab: Slab, bound: MassEstimate) -> LabeledNumber:
    """Return the lower `bound` for display, with whether the mass of `slab` meets it."""
    return label_mass(f"{label}: {_VERDICTS[slab.exceeds(bound)]}", slab, bound)
