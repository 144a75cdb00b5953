import copy
import importlib
import pickle
import pkgutil

import pytest

import explorer
from explorer.tables.table import AmbiguousTable
from explorer.walks.diagnostics import MixingWarning

CONSTRUCTOR_ARGUMENTS = {
    AmbiguousTable: ("Which mark?", "decimal", {"a point": ".", "a comma": ","}),
    explorer.InvalidRowsError: (explorer.RowViolation.NEGATIVE_WEIGHT, [3, 5], ("w",), {"w": -1.0}, "Row 4"),
}


def find_exception_classes():
    names = [module.name for module in pkgutil.walk_packages(explorer.__path__, "explorer.")]
    return {
        value
        for name in names
        for value in vars(importlib.import_module(name)).values()
        if isinstance(value, type) and issubclass(value, BaseException) and value.__module__ == name
    }


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda error: pickle.loads(pickle.dumps(error))])
def test_exception_classes_cloned_keep_type_message_and_attributes(clone):
    classes = find_exception_classes()
    assert {explorer.InputError, MixingWarning, AmbiguousTable} <= classes
    for exception_class in classes:
        error = exception_class(*CONSTRUCTOR_ARGUMENTS.get(exception_class, ["first", "second"]))
        error.add_note("A note.")
        result = clone(error)
        assert type(result) is exception_class
        assert (str(result), result.args, vars(result)) == (str(error), error.args, vars(error))
