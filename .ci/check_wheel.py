"""Install the project outside the checkout, from a wheel and from its git URL, and use it."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from explorer.ui.framework.navigation import PAGES
from tests.serving import ROOT, find_chromium, start_server, wait_until_rendered


def run_command(*command: object, directory: Path) -> str:
    return subprocess.run(
        list(map(str, command)), cwd=directory, check=True, text=True, stdout=subprocess.PIPE
    ).stdout


def check_installation(scripts: Path, directory: Path) -> None:
    """Import the core, fit a file, and open every page."""
    probe = "import sys, explorer as ex; ex.Simplex(2); print('streamlit' in sys.modules, ex.__file__)"
    loaded, package_path = (
        run_command(scripts / "python", "-c", probe, directory=directory).strip().split(" ", 1)
    )
    assert loaded == "False" and Path(package_path).is_relative_to(directory), (loaded, package_path)

    shutil.copy(ROOT / "explorer/tables/examples/faithful.csv", directory / "data.csv")
    summary = run_command(
        scripts / "concave-explorer", "fit", "data.csv", "--save", "model.json", directory=directory
    )
    assert "log-likelihood" in summary and (directory / "model.json").exists(), summary

    with (
        start_server([str(scripts / "concave-explorer")], directory) as server,
        sync_playwright() as playwright,
    ):
        tab = playwright.chromium.launch(executable_path=find_chromium()).new_page()
        for page in PAGES:
            tab.goto(f"{server.address}/{page.name if page != PAGES[0] else ''}")
            wait_until_rendered(tab)
            assert tab.locator("h1").first.inner_text() == page.title
            assert (
                tab.locator('[data-testid="stException"], [data-testid="stAlertContentError"]').count() == 0
            ), page
        # The font size comes from the packaged settings, which also keep the server on loopback.
        assert tab.evaluate("getComputedStyle(document.documentElement).fontSize") == "15px"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name).resolve()
        run_command(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT, directory=directory)
        run_command(sys.executable, "-m", "venv", "clean", directory=directory)
        scripts = directory / "clean" / "bin"
        run_command(scripts / "pip", "install", "--quiet", next(directory.glob("*.whl")), directory=directory)
        check_installation(scripts, directory)
        print("The wheel works.")

        files = run_command(
            scripts / "pip", "show", "--files", "concave-explorer", directory=directory
        ).splitlines()
        run_command(scripts / "pip", "uninstall", "--quiet", "--yes", "concave-explorer", directory=directory)
        run_command(scripts / "pip", "install", "--quiet", f"git+{ROOT.as_uri()}", directory=directory)
        assert (
            run_command(
                scripts / "pip", "show", "--files", "concave-explorer", directory=directory
            ).splitlines()
            == files
        )
        print("The git URL installs the same files.")


if __name__ == "__main__":
    main()
