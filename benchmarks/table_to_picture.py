"""A million rows, from a file to the picture that the Fit page draws."""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.report import Measurement
from explorer.fitting.insight.regions import regions
from explorer.fitting.insight.verdict import judge
from explorer.tables.downloads import csv_bytes
from explorer.tables.reader import read_table
from explorer.ui.fit.figures.regions import plot_regions
from explorer.ui.fit.settings import FitDataSettings, FitSettings
from explorer.ui.fit.state import fit_layers, validate_table

ROW_COUNT = 1_000_000


def run_benchmarks() -> Iterator[Measurement]:
    """Each file is handled in a new process, so that its peak memory is its own."""
    frame = pd.DataFrame(
        np.random.default_rng(0).gamma(3, size=(ROW_COUNT, 2)) @ [[1, 0.6], [-0.3, 1]], columns=["x", "y"]
    )
    european = csv_bytes(frame.round(4)).replace(b",", b";").replace(b".", b",")
    files = {
        "CSV with every digit": csv_bytes(frame),
        "CSV with decimal commas": european,
        "Parquet": frame.to_parquet(),
    }
    with tempfile.TemporaryDirectory() as directory:
        small = Path(directory) / "small"
        small.write_bytes(csv_bytes(frame[:500]))
        for name, raw in files.items():
            path = Path(directory) / "large"
            path.write_bytes(raw)
            with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
                pool.submit(_time_file_to_figure, small).result()  # loads the kernels
                reading, picture, verdict, megabytes, byte_count = pool.submit(
                    _time_file_to_figure, path
                ).result()
            note = f"reading {reading:.1f} s; the verdict follows in {verdict:.1f} s; "
            note += f"figure {byte_count / 1e3:.0f} kB"
            yield Measurement(
                f"A million rows in 2-D, file to picture: {name}", picture, "s", max_goal=5, note=note
            )
            yield Measurement(f"Its peak memory: {name}", megabytes, "MB", max_goal=1000)


def _time_file_to_figure(path: Path) -> tuple[float, float, float, float, int]:
    settings = FitSettings(FitDataSettings(("x", "y"), (-np.inf,) * 2, (np.inf,) * 2))
    start_time = time.process_time()
    table = read_table(path)
    read_time = time.process_time()
    (layer,) = fit_layers(table, validate_table(table, settings.data), settings).layers
    byte_count = len(plot_regions([layer], [regions(layer.model)]).to_json())
    figure_time = time.process_time()
    judge(layer.model, layer.sample)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (
        read_time - start_time,
        figure_time - start_time,
        time.process_time() - figure_time,
        peak / 1e6,
        byte_count,
    )
