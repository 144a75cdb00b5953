"""The exception for invalid input."""

from typing import Any


class InputError(ValueError):
    """Raised for invalid input, or input past a size limit. The message gives the cause and the remedy."""

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls the class with `args`, which fails for a subclass that takes other parameters.
        return ValueError.__new__, (type(self), *self.args), vars(self)
