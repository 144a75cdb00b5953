"""Program (3.2) on real data, against values from a separately written exponential-cone program."""

from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

import explorer as ex

BILL_COLUMNS = ["bill_length_mm", "bill_depth_mm"]


@pytest.mark.parametrize(
    ("table", "columns", "lower", "upper", "degree", "expected"),
    [
        ("faithful", ["waiting"], [35], [105], 2, -4.01475),
        ("faithful", ["waiting"], [35], [105], 4, -3.90865),
        ("faithful", ["waiting"], [35], [105], 6, -3.88365),
        ("faithful", ["eruptions", "waiting"], [1, 35], [6, 105], 2, -4.6979),
        ("faithful", ["eruptions", "waiting"], [1, 35], [6, 105], 4, -4.54133),
        ("penguins", BILL_COLUMNS, [28, 12], [64, 23], 4, -5.02608),
        ("penguins", BILL_COLUMNS, [28, 12], [64, 23], 6, -4.99515),
        ("wdbc_pcs", ["pc1", "pc2"], [-8, -10], [20, 15], 4, -4.7692),
        ("wdbc_pcs", ["pc1", "pc2"], [-8, -10], [20, 15], 6, -4.70064),
        ("penguins", [*BILL_COLUMNS, "flipper_length_mm"], [28, 12, 165], [64, 23, 240], 4, -8.46331),
    ],
)
def test_fit_real_data_matches_reference_log_likelihood(table, columns, lower, upper, degree, expected):
    data = pd.read_csv(files("explorer.tables") / "examples" / f"{table}.csv")[columns]
    model = ex.fit(data, degree=degree, support=ex.Box(lower, upper))
    assert model.log_likelihood == pytest.approx(expected, abs=2e-5)
    assert np.mean(model.logpdf(data.dropna())) == pytest.approx(model.log_likelihood, abs=1e-9)
    assert model.columns == tuple(columns)
    assert model.certificate.holds
