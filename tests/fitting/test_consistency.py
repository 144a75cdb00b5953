"""The consistency experiment, against the parametric rate and a closed-form limit."""

import numpy as np
import pytest

from explorer.fitting.consistency import SAMPLE_SIZES, measure_consistency


def test_measure_consistency_quartic_converges_only_at_sufficient_degree():
    result = measure_consistency("quartic", degrees=(2, 4))
    misspecified, well_specified = result.distances
    assert np.polyfit(np.log(SAMPLE_SIZES), np.log(well_specified), 1)[0] == pytest.approx(-0.5, abs=0.1)
    # The limit is the Gaussian with the same variance, Γ(3/4)/Γ(1/4).
    gaussian = np.exp(-(result.x**2) / (2 * 0.337989)) / np.sqrt(2 * np.pi * 0.337989)
    limit = np.sqrt(1 - np.trapezoid(np.sqrt(gaussian * result.true_density), result.x))
    assert misspecified[-1] == pytest.approx(limit, abs=0.002)
