"""All size limits. The core enforces them, so they apply to pages, links and programs."""

from dataclasses import dataclass

from explorer.errors import InputError

_MAX_FORMATTED_VALUE = 10**18
"""A larger value is not printed in a message: it may have hundreds of digits, or overflow a float."""


@dataclass(frozen=True)
class Limit:
    """An inclusive upper limit, with the `description` and `remedy` that its error message shows."""

    description: str
    max_value: int
    remedy: str

    def check_value(self, value: float) -> None:
        """Raise InputError if `value` exceeds `max_value`."""
        if value > self.max_value:
            formatted = f"{value:,.0f}" if value < _MAX_FORMATTED_VALUE else "far more"
            raise InputError(
                f"{self.description}: at most {self.max_value:,}, and this has {formatted}. {self.remedy}"
            )


FILE_BYTES = Limit(
    "Bytes in a file", 100 * 2**20, "Keep only the columns that you need, or save it as Parquet."
)
UNPACKED_BYTES = Limit(
    "Bytes in a file once unpacked", 2**30, "Keep only the rows and columns that you need."
)
TABLE_ROWS = Limit("Rows in a table", 20_000_000, "Use a random sample of the rows.")
TABLE_COLUMNS = Limit("Columns in a table", 2_000, "Keep only the columns that you need.")
TABLE_CELLS = Limit("Cells in a table", 60_000_000, "Keep only the rows and columns that you need.")

FIT_ROWS = Limit("Rows in a fit", 50_000_000, "Use a random sample of the rows.")
FIT_COLUMNS = Limit("Columns in a fit", 6, "Choose fewer columns.")
FIT_GROUPS = Limit("Groups in a fit", 12, "Group by a column with fewer distinct values.")
MAX_FIT_DEGREE = {1: 12, 2: 8, 3: 6, 4: 4, 5: 4, 6: 4}
"""The maximum degree of a fit, keyed by its number of columns."""
MODEL_BYTES = Limit("Bytes in a model file", 5 * 2**20, "Choose a file that Concave Explorer saved.")
BOOTSTRAP_FITS = Limit("Bootstrap refits", 2_000, "Ask for fewer.")
DESCENT_ITERATIONS = Limit("Iterations of gradient descent", 5_000, "Ask for fewer.")
TENT_ROWS = Limit("Rows in a two-column tent estimate", 600, "Use a random sample of the rows.")

DIMENSION = Limit("Dimensions of a body", 200, "Use fewer variables.")
CONSTRAINTS = Limit("Constraints of a body", 5_000, "Remove redundant rows.")
HULL_POINTS = Limit("Points of a hull", 100_000, "Keep only the outer points.")
CHAINS = Limit("Chains in a run", 100_000, "Ask for fewer chains.")
STORED_NUMBERS = Limit("Numbers in the draws of a run", 200_000_000, "Ask for fewer draws, and thin more.")
MAX_PAGE_CHAIN_VALUES = 600_000
"""The maximum of draws × dimension for one chain on the Sample page."""
WALK_STEPS = Limit("Steps in a run, over all chains", 20_000_000_000, "Ask for fewer draws or less thinning.")
MIXING_STEPS = Limit(
    "Steps of a total-variation curve", 100_000, "Ask for fewer steps, or use a larger radius."
)

FORMULA_LENGTH = Limit("Characters in a formula", 2_000, "Shorten the formula.")
FORMULA_DEPTH = Limit("Levels of nesting in a formula", 40, "Remove some brackets.")
INEQUALITIES_LENGTH = Limit("Characters of inequalities", 500_000, "Upload A and b as a table instead.")
NUMBER_LENGTH = Limit("Characters in a typed number", 100, "Round it.")
NUMBER_EXPONENT = Limit("Magnitude of a typed number's exponent", 200, "Rescale the variables.")
POLYNOMIAL_VARIABLES = Limit("Variables in a polynomial", 6, "Use fewer variables.")
POLYNOMIAL_DEGREE = Limit("Degree of a polynomial", 16, "Use a lower degree.")
TERM_PRODUCTS = Limit(
    "Products of terms in a polynomial's expansion", 200_000, "Use fewer variables or a lower degree."
)
COEFFICIENT_DIGITS = Limit("Digits in a coefficient", 1_200, "Use smaller numbers or lower powers.")
GRAM_SIZE = Limit("Rows of a polynomial's Gram matrix", 110, "Use fewer variables or a lower degree.")
GRAM_DIGITS = Limit(
    "Digits in a Gram matrix, with fractions cleared",
    600_000,
    "Use shorter numbers, or rescale the variables.",
)
