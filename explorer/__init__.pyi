from .annealing.integration import integrate as integrate
from .annealing.maximization import maximize as maximize
from .densities.families import Cauchy as Cauchy
from .densities.families import Gaussian as Gaussian
from .densities.families import SConcave as SConcave
from .densities.families import StudentT as StudentT
from .densities.families import Uniform as Uniform
from .densities.formula import Formula as Formula
from .errors import InputError as InputError
from .fitting.estimation import fit as fit
from .fitting.storage import load as load
from .geometry.bodies import Ball as Ball
from .geometry.bodies import Box as Box
from .geometry.bodies import Cone as Cone
from .geometry.bodies import CrossPolytope as CrossPolytope
from .geometry.bodies import Ellipsoid as Ellipsoid
from .geometry.bodies import Simplex as Simplex
from .geometry.polytope import Polytope as Polytope
from .mixing.conductance import conductance as conductance
from .mixing.total_variation import tv_decay as tv_decay
from .sos.certification import certify as certify
from .tables.reader import read_table as read_table
from .walks.sampling import sample as sample

__version__: str
__all__: list[str]
