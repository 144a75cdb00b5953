"""A density defined by the text of a formula."""

from collections.abc import Sequence

import numpy as np

from explorer import limits
from explorer.densities.density import CanonicalForm, Density
from explorer.densities.potential import TAPE_POTENTIAL
from explorer.errors import InputError
from explorer.expressions.latex import LatexFormatter, format_latex_name
from explorer.expressions.name_resolution import BUILT_IN_NAMES, BodyNameResolver
from explorer.expressions.names import has_default_names, parse_coordinate_index
from explorer.expressions.parser import list_variables, parse_formula
from explorer.expressions.tape_compiler import build_potential_tape
from explorer.geometry.labels import make_default_names, validate_names


class Formula(Density):
    """A density given by a formula. The text is parsed, and never executed.

    Parameters
    ----------
    text : str
        f in the body's variables, or in x1, x2, … (or x, y, z), and r = |x|. It may use + - * / ^, pi, e,
        and abs, sqrt, exp, log, sin, cos, tanh, cosh, min and max.
    names : sequence of str, optional
        The variables in order, for use without a body. Otherwise they and the dimension come from the body.

    Attributes
    ----------
    min_dimension : int
        The smallest dimension that has every variable of the formula.

    Raises
    ------
    InputError
        If `text` cannot be parsed.

    Examples
    --------
    >>> Formula("exp(-abs(x1) - x2^2)").log_density([[1.0, 2.0]])
    array([-5.])
    >>> Formula("e^-2x", names=["t", "x"]).log_density([[1.0, 3.0]])
    array([-6.])
    """

    def __init__(self, text: str, names: Sequence[str] | None = None) -> None:
        names = None if names is None else validate_names(names, len(names))
        self.text, self._tree = text, parse_formula(text, BodyNameResolver(names))
        self.names = None if names is None or has_default_names(names) else names
        variables = [name for name in list_variables(self._tree) if name not in BUILT_IN_NAMES]
        self._unbound_names = tuple(name for name in variables if parse_coordinate_index(name) is None)
        self.min_dimension = 1 + max((parse_coordinate_index(name) or 0 for name in variables), default=0)
        limits.DIMENSION.check_value(self.min_dimension)
        super().__init__(text=text, names=self.names)

    def bind_names(self, names: Sequence[str]) -> Formula:
        """Parse the formula in a body's variables.

        Parameters
        ----------
        names : sequence of str
            The names of the body's coordinates, in order.

        Returns
        -------
        Formula
            The bound formula. One that is already bound keeps its indices if `names` is x1, x2, …
        """
        if self.names and (tuple(names) == self.names or has_default_names(names)):
            return self
        return Formula(self.text, names)

    def build_form(self, dimension: int) -> CanonicalForm:
        if self._unbound_names:
            raise InputError(
                f"There is no variable {self._unbound_names[0][:40]!r}. Use x1, x2, … (or x, y, z) and r for"
                " |x|, or give the variables, as in Formula(text, names=body.names)."
            )
        tape = build_potential_tape(self._tree, dimension)
        return CanonicalForm(
            TAPE_POTENTIAL, 0.0, np.eye(dimension), np.zeros(dimension), tape, tree=self._tree
        )

    def get_concavity(self, dimension: int) -> None:
        return None

    def is_radial(self, dimension: int) -> bool:
        return all(name in BUILT_IN_NAMES for name in list_variables(self._tree))

    def render_latex(self) -> str:
        r"""Format the parsed formula as LaTeX.

        Returns
        -------
        str
            The LaTeX source, without delimiters.

        Examples
        --------
        >>> print(Formula("e^-2x1", names=["t", "x"]).render_latex())
        \mathrm{e}^{-2 t}
        """
        names = self.names or make_default_names(self.min_dimension)
        symbols = {f"x{index}": format_latex_name(name) for index, name in enumerate(names, 1)}
        symbols |= {"e": r"\mathrm{e}", "r": r"\lVert\mathbf{x}\rVert"}
        return LatexFormatter(symbols).format_tree(self._tree)
