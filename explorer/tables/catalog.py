"""The example datasets that are installed with the package."""

from dataclasses import dataclass
from pathlib import Path

EXAMPLE_FOLDER = Path(__file__).parent / "examples"
"""Scripts that were downloaded from the Fit page import this name."""


@dataclass(frozen=True)
class ExampleDataset:
    """An example dataset.

    Attributes
    ----------
    file_name : str
        The name of its CSV file in `EXAMPLE_FOLDER`.
    description : str
        One sentence on what the rows are.
    credit : str
        Its authors and licence.
    columns : tuple of str
        The columns that a page selects by default.
    """

    file_name: str
    description: str
    credit: str
    columns: tuple[str, ...]

    @property
    def path(self) -> Path:
        """The path of the installed file."""
        return EXAMPLE_FOLDER / self.file_name


EXAMPLES = {
    "Tumours": ExampleDataset(
        "wdbc_pcs.csv",
        "569 breast tumours, by the two leading principal components of their cell measurements.",
        "Wolberg, Street & Mangasarian, Wisconsin Diagnostic Breast Cancer (UCI).",
        ("pc1", "pc2"),
    ),
    "Penguins": ExampleDataset(
        "penguins.csv",
        "344 Antarctic penguins of three species.",
        "Gorman, Williams & Fraser (2014), Palmer Station LTER; Horst, Hill & Gorman. CC0.",
        ("flipper_length_mm", "body_mass_g"),
    ),
    "Old Faithful": ExampleDataset(
        "faithful.csv",
        "272 eruptions of a geyser: how long each lasted, and the wait for the next, in minutes.",
        "Azzalini & Bowman (1990); Härdle (1991).",
        ("eruptions", "waiting"),
    ),
    "Stock returns": ExampleDataset(
        "eustock_returns.csv",
        "1,859 daily log-returns of four European stock indices, in percent.",
        "Erste Bank AG, Vienna.",
        ("DAX", "FTSE"),
    ),
}
