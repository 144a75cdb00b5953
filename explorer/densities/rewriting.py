"""A density derived from a formula's syntax tree, such as a subexpression or a relaxation of it."""

from dataclasses import replace

from explorer.densities.density import CanonicalForm, Density
from explorer.expressions.parser import Node
from explorer.expressions.tape_compiler import build_potential_tape


class RewrittenFormula(Density):
    """The formula `tree`, in the variables of the formula `original`."""

    def __init__(self, original: Density, tree: Node) -> None:
        self._original, self._tree = original, tree
        super().__init__(original=original, tree=tree)

    def build_form(self, dimension: int) -> CanonicalForm:
        form = self._original.build_form(dimension)
        return replace(form, tape=build_potential_tape(self._tree, len(form.matrix)), tree=self._tree)

    def get_concavity(self, dimension: int) -> None:
        return None
