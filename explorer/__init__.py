"""Sample s-concave densities on convex bodies, and fit log-sos-concave densities to data.

The public names are listed in `__init__.pyi`, which editors and type checkers read too. Each is imported on
first use, so a program loads only the parts that it calls.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
