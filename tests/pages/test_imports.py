import subprocess
import sys

from tests.serving import ROOT

PRINT_LOADED_LIBRARIES = """
import sys
from tests.conftest import open_app_page

for name in ("tour", "walk", "mixing", "concavity", "isoperimetry", "certificates", "fit"):
    open_app_page(name)
    print(name, *(library for library in ("pandas", "cvxpy", "arviz_stats") if library in sys.modules))
"""


def test_pages_default_settings_import_no_unneeded_slow_library():
    process = subprocess.run(
        [sys.executable, "-c", PRINT_LOADED_LIBRARIES], cwd=ROOT, capture_output=True, text=True, check=True
    )
    *other_lines, fit_line = process.stdout.splitlines()
    assert other_lines == ["tour", "walk", "mixing", "concavity", "isoperimetry", "certificates"]
    assert fit_line == "fit pandas"
