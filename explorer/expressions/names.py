"""The names of variables and functions: recognition, normalisation, splitting and formatting."""

import re
import unicodedata
from collections.abc import Callable, Sequence

FUNCTIONS = ("abs", "sqrt", "exp", "log", "sin", "cos", "tanh", "cosh", "min", "max")
VARIADIC_FUNCTIONS = ("min", "max")
GREEK_LETTERS = frozenset(
    {"alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu"}
    | {"nu", "xi", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega"}
)
MAX_PRODUCT_LENGTH = 40
"""A longer word is never split into factors, which bounds the work of `split_word`."""
MAX_QUOTED_NAME_LENGTH = 40
"""A longer name is truncated in error messages."""

_MAX_LISTED_NAMES = 12


def parse_coordinate_index(name: str) -> int | None:
    """Return the zero-based index of x1, x2, … or x, y, z, and None for any other name."""
    if name in ("x", "y", "z"):
        return "xyz".index(name)
    return int(name[1:]) - 1 if re.fullmatch(r"x[1-9][0-9]{0,3}", name) else None


def has_default_names(names: Sequence[str]) -> bool:
    """Return whether `names` are x1, x2, … in order."""
    return all(name == f"x{index}" for index, name in enumerate(names, 1))


def get_function(word: str) -> str | None:
    """Return the member of FUNCTIONS that `word` names, ignoring case, or None."""
    name = word.lower()
    return "log" if name == "ln" else name if name in FUNCTIONS else None


def normalize_name(name: str) -> str:
    """Return the canonical form of `name`: x_1 and x₁ become x1."""
    text = unicodedata.normalize("NFKC", name).replace("π", "pi")
    return re.sub(r"^(\w)_(?=[0-9]+$)", r"\1", text)


def fold_name(name: str) -> str:
    """Return a name without its case and punctuation: `Body mass (g)` becomes `body_mass_g`."""
    return normalize_name("_".join(re.findall(r"[^\W_]+", normalize_name(name).casefold())))


def split_word(word: str, is_factor: Callable[[str], bool]) -> list[tuple[str, ...]]:
    """Return up to two of the splits of `word` into the fewest factors. Two mean that it is ambiguous."""
    if len(word) > MAX_PRODUCT_LENGTH:
        return []
    splits: dict[int, list[tuple[str, ...]]] = {0: [()]}
    for end in range(1, len(word) + 1):
        candidates = [
            (*prefix, word[start:end])
            for start, prefixes in splits.items()
            if is_factor(word[start:end])
            for prefix in prefixes
        ]
        if candidates:
            min_length = min(map(len, candidates))
            splits[end] = [split for split in candidates if len(split) == min_length][:2]
    return splits.get(len(word), [])


def format_names(names: Sequence[str]) -> str:
    """Return names as they can be typed, for a message. A long list is abbreviated."""
    typed = [
        name[:MAX_QUOTED_NAME_LENGTH] if name.isidentifier() else f'"{name[:MAX_QUOTED_NAME_LENGTH]}"'
        for name in names
    ]
    if len(typed) > _MAX_LISTED_NAMES:
        typed[_MAX_LISTED_NAMES - 1 : -1] = ["…"]
    return ", ".join(typed)
