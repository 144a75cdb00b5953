"""The contours that the Descent page animates."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import Delaunay

from explorer.fitting.descent.course import set_course
from explorer.tables.catalog import EXAMPLE_FOLDER
from explorer.ui.descent.figures.density_outlines import CONTOUR_MASSES, compute_density_outline


def test_compute_density_outline_bivariate_contours_enclose_stated_mass():
    course = set_course(pd.read_csv(EXAMPLE_FOLDER / "wdbc_pcs.csv")[["pc1", "pc2"]])
    draws = course.optimum.rvs(10_000, seed=0)
    contours = compute_density_outline(course, course.optimum.coefficients)
    masses = [np.mean(Delaunay(contour).find_simplex(draws) >= 0) for contour in contours]
    assert masses == pytest.approx(CONTOUR_MASSES, abs=0.02)
