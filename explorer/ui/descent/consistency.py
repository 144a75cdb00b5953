"""The Consistency view: the error of a fit to a known density, against the number of rows."""

import streamlit as st

from explorer.errors import InputError
from explorer.fitting.consistency import REFERENCE_DISTRIBUTIONS, SAMPLE_SIZES, measure_consistency
from explorer.limits import MAX_FIT_DEGREE
from explorer.ui.descent.figures.consistency import plot_fitted_densities, plot_hellinger_distances
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute

_DISTRIBUTION_LABELS = {
    "gamma": "Gamma: skewed",
    "gaussian": "Gaussian: degree 2",
    "quartic": "Flat top: degree 4",
    "logistic": "Logistic: longer tails",
    "laplace": "Laplace: a sharp peak",
    "mixture": "Bimodal: not log-concave",
}


def render_consistency_view() -> None:
    """Render the experiment's controls, its Hellinger distances, and the fits to one sample."""
    with st.sidebar:
        distribution = controls.render_choice(
            "True density", "law", {name: _DISTRIBUTION_LABELS[name] for name in REFERENCE_DISTRIBUTIONS}
        )
        dimension = controls.render_choice(
            "Columns", "p", (1, 2), widget="buttons", help="Each is drawn independently."
        )
        degrees = controls.render_multiselect(
            "Degrees", "degrees", range(2, MAX_FIT_DEGREE[dimension] + 1, 2), default=(2, 4, 8)
        )
        repeat_count = controls.render_slider("Samples of each size", "repeats", 2, 30, default=4)
        size = controls.render_choice(
            "Show the fits to", "rows", {size: f"{size:,} rows" for size in SAMPLE_SIZES}, default=300
        )
        seed = controls.render_seed_input("Sets every random choice.")
    if not degrees:
        raise InputError("Choose at least one degree in the sidebar.")
    result = compute(measure_consistency, distribution, dimension, tuple(sorted(degrees)), repeat_count, seed)
    numbers.render_row(
        *(
            numbers.label_estimate(f"Degree {degree}, at {SAMPLE_SIZES[-1]:,} rows", distance, error)
            for degree, distance, error in zip(
                result.degrees, result.distances[:, -1], result.standard_errors[:, -1], strict=True
            )
        )
    )
    left, right = st.columns([6, 5], gap="medium")
    with left:
        render_chart(
            plot_hellinger_distances(result),
            "consistency",
            alt="The error against the number of rows, for each degree.",
        )
    with right:
        render_chart(
            plot_fitted_densities(result, size),
            "fits",
            alt="The true density, and each degree's fit to one sample.",
        )
    st.caption(
        "Each degree's error falls like 1/√N, then levels off at its approximation error. "
        "A higher degree needs more rows, and levels off lower. None can fit a bimodal density."
    )
