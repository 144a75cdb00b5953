"""The entry points that fit a density to data."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.threads import limit_blas_threads
from explorer.errors import InputError
from explorer.fitting.conversion import NumericTable
from explorer.fitting.descent.solver import solve_by_descent
from explorer.fitting.groups import (
    GroupedObservations,
    GroupFits,
    SkippedGroup,
    format_skipped_groups,
    validate_groups,
)
from explorer.fitting.interface import validate_model_observations
from explorer.fitting.model import FittedDensity
from explorer.fitting.observations import validate_observations
from explorer.fitting.row_errors import InvalidRowsError
from explorer.fitting.row_validation import check_far_outliers
from explorer.fitting.selection import CrossValidationResult
from explorer.fitting.single.estimator import NEWTON_METHOD, FitMethod, fit_single_density
from explorer.fitting.single.likelihood import FitFailedError, FitNotConvergedError
from explorer.fitting.single.model import SingleDensity
from explorer.fitting.single.search import search_hyperparameters, validate_degree, validate_s
from explorer.geometry.body import Body

DegreeOption = int | Literal["auto"]
TailOption = float | Literal["auto"]

_METHODS = {method.name: method for method in (NEWTON_METHOD, FitMethod("sgd", solve_by_descent))}


def fit(
    data: Any,
    degree: DegreeOption = "auto",
    s: TailOption = 0,
    support: Body | None = None,
    weights: Any = None,
    method: str = "newton",
    seed: SeedLike = 0,
    *,
    log_scale: Any = False,
    progress: ProgressCallback = ignore_progress,
) -> SingleDensity:
    """Fit the maximum-likelihood density ∝ exp(−g), or (1 − s·g)^(1/s) for s < 0, with g sos-convex.

    Parameters
    ----------
    data : array_like of shape (N, p) or (N,), DataFrame, Series or dict
        Rows of 1 to 6 columns. Rows with a missing or infinite value are excluded, with a note.
        `Observations` are used without validation, with their own weights, log scales and support.
    degree : int or "auto", default "auto"
        The even degree of g: at most 12 for one column, 8 for two, 6 for three and 4 for more.
        "auto" selects it by cross-validation.
    s : float or "auto", default 0
        0 for light tails, or a negative number for heavy tails. "auto" selects it by cross-validation.
    support : Body, optional
        The set outside which the density is 0, in the data's units. Its `names` are matched to the
        columns. The default is all of ℝᵖ.
    weights : array_like of shape (N,), Series or str, optional
        A non-negative weight for each row, or the name of a column of `data`. A Series is matched to the
        rows by label. Only the ratios matter.
    method : {"newton", "sgd"}, default "newton"
        The solver of the final fit. "sgd" is projected stochastic gradient descent.
    seed : int, numpy.random.Generator or None, default 0
        Sets the folds for "auto", and the Markov chain for "sgd".
    log_scale : bool, column names or one flag for each column, default False
        The columns whose logarithm is modelled. `support` must then be a `Box` or None.
    progress : callable, optional
        Called with the fraction done and a label. Raise from it to cancel.

    Returns
    -------
    SingleDensity
        The fitted density, with a verified certificate of sos-convexity.

    Raises
    ------
    InvalidRowsError
        If particular rows are invalid, such as one outside `support`. It holds their positions and columns.
    InputError
        If an argument is invalid, the rows have no density, or the solver does not converge.

    Examples
    --------
    >>> model = fit([1, 2, 2.5, 3, 3.5, 4, 5, 7], degree=2)
    >>> round(float(model.pdf(3.5)), 4)
    0.228
    """
    if not isinstance(method, str) or method not in _METHODS:
        raise InputError(f"method must be {' or '.join(map(repr, _METHODS))}; got {method!r}.")
    seed = resolve_seed(seed)
    with limit_blas_threads():
        observations = validate_observations(data, weights, log_scale, support)
        try:
            return fit_single_density(
                observations, degree, s, method=_METHODS[method], seed=seed, progress=progress
            )
        except FitNotConvergedError:
            table = NumericTable(
                observations.columns, observations.data_values, observations.weights, observations.row_labels
            )
            check_far_outliers(table, observations.positions, observations.log_scale)
            raise


def compare(
    data: Any,
    degree: DegreeOption = "auto",
    s: TailOption = 0,
    support: Body | None = None,
    weights: Any = None,
    seed: SeedLike = 0,
    *,
    log_scale: Any = False,
    progress: ProgressCallback = ignore_progress,
) -> CrossValidationResult:
    """Compute the held-out scores by which `fit` selects the degree and s.

    Parameters
    ----------
    data : array_like of shape (N, p) or (N,), DataFrame, Series or dict
        Rows, as for `fit`.
    degree : int or "auto", default "auto"
        One degree, or "auto" for every degree that has two rows for each coefficient.
    s : float or "auto", default 0
        One tail parameter, or "auto" to search a grid.
    support : Body, optional
        As for `fit`.
    weights : array_like of shape (N,), Series or str, optional
        As for `fit`.
    seed : int, numpy.random.Generator or None, default 0
        Sets the folds. The same data and integer give the same folds.
    log_scale : bool, column names or one flag for each column, default False
        As for `fit`.
    progress : callable, optional
        Called with the fraction done and a label. Raise from it to cancel.

    Returns
    -------
    CrossValidationResult
        The score of each candidate that was evaluated.

    Examples
    --------
    >>> len(compare(list(range(200)), degree=4).candidates)
    1
    """
    with limit_blas_threads():
        observations = validate_observations(data, weights, log_scale, support)
        fixed_degree = validate_degree(degree, observations.dimension)
        return search_hyperparameters(observations, fixed_degree, validate_s(s), resolve_seed(seed), progress)


def fit_groups(
    data: Any,
    groups: Any,
    *,
    weights: Any = None,
    support: Body | None = None,
    log_scale: Any = False,
    progress: ProgressCallback = ignore_progress,
    **options: Any,
) -> GroupFits[SingleDensity]:
    """Fit one density to each group of rows.

    A group is skipped if its rows are too few, constant or collinear, or if its fit does not converge.

    Parameters
    ----------
    data : array_like of shape (N, p) or (N,), DataFrame, Series or dict
        Rows, as for `fit`.
    groups : array_like of shape (N,), Series or str
        A label for each row, or the name of a column of `data`. Rows without a label are excluded.
    weights : array_like of shape (N,), Series or str, optional
        As for `fit`.
    support : Body, optional
        As for `fit`.
    log_scale : bool, column names or one flag for each column, default False
        As for `fit`.
    progress : callable, optional
        Called with the fraction done and a label. Raise from it to cancel.
    **options
        `degree`, `s`, `method` and `seed`, as for `fit`.

    Returns
    -------
    GroupFits
        A dict of the `SingleDensity` of each label, sorted by label. Its attribute `skipped` has the
        other groups with their causes, and so do each model's `notes`.

    Raises
    ------
    InputError
        If an argument or a row is invalid, as for `fit`, or if no group can be fitted.

    Examples
    --------
    >>> models = fit_groups([1, 2, 4, 5, 7, 8, 9], ["a", "b", "a", "b", "a", "b", "c"], degree=2)
    >>> list(models), list(models.skipped)
    (['a', 'b'], ['c'])
    """
    if groups is None:
        raise InputError("groups must have one label for each row, or name a column; got None.")
    grouped = validate_groups(data, groups, weights=weights, log_scale=log_scale, support=support)
    return fit_grouped_observations(grouped, progress=progress, **options)


def fit_grouped_observations(
    grouped: GroupedObservations,
    *,
    rename_rows: Callable[[InvalidRowsError], InvalidRowsError] = lambda error: error,
    progress: ProgressCallback = ignore_progress,
    **options: Any,
) -> GroupFits[SingleDensity]:
    """Return the fit of each validated group, by label. `options` are those of `fit_groups`.

    `rename_rows` converts an error that names rows by position to the one that is reported.
    """
    models, skipped, group_count = {}, list(grouped.skipped), len(grouped.groups)
    for index, group in enumerate(grouped.groups):
        group_progress = scale_progress(progress, index / group_count, (index + 1) / group_count)
        try:
            models[group.label] = fit(group.observations, progress=group_progress, **options)
        except (FitFailedError, InvalidRowsError) as error:
            cause = rename_rows(error) if isinstance(error, InvalidRowsError) else error
            if group.label is None:
                raise cause from None
            skipped.append(SkippedGroup(group.label, group.positions, str(cause)))
    if not models:
        raise InputError(f"No group can be fitted. {format_skipped_groups(skipped)}")
    if findings := (*grouped.findings, *(group.finding for group in skipped)):
        for label, model in models.items():
            models[label] = replace(model, findings=(*model.findings, *findings))
    return GroupFits(models, skipped)


def refit[Model: FittedDensity](
    model: Model, data: Any, weights: Any = None, *, progress: ProgressCallback = ignore_progress
) -> Model:
    """Fit a model's hyperparameters, support and log scales to similar rows or to new weights.

    Parameters
    ----------
    model : FittedDensity
        The model to copy the settings from. It is also the solver's warm start.
    data : array_like of shape (N, p), DataFrame, Series or dict
        Rows, matched to the model's columns by label.
    weights : array_like of shape (N,), Series or str, optional
        As for `fit`.
    progress : callable, optional
        Called with the fraction done and a label. Raise from it to cancel.

    Returns
    -------
    FittedDensity
        A model of the same kind.

    Examples
    --------
    >>> rows = [1, 2, 2.5, 3, 3.5, 4, 5, 7]
    >>> refit(fit(rows, degree=4), rows, weights=[1, 2, 1, 0, 1, 1, 1, 1]).rows
    7
    """
    with limit_blas_threads():
        return model.refit_observations(validate_model_observations(model, data, weights), progress)
