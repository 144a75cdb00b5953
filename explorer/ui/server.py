"""Starts the Streamlit server from an installed package or a checkout."""

import runpy
import sys
from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).resolve().parent.parent


def run_server(options: list[str]) -> None:
    """Run the app until interrupted, passing `options` to `streamlit run`."""
    # A wheel has app.py, pages/ and .streamlit/ in explorer/app/; a checkout has them beside explorer/.
    bundled_directory = _PACKAGE_DIRECTORY / "app"
    app_directory = bundled_directory if bundled_directory.is_dir() else _PACKAGE_DIRECTORY.parent
    sys.argv = ["streamlit", "run", str(app_directory / "app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__")
