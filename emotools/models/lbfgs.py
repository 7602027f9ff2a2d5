"""Preconditioned L-BFGS.

scipy's L-BFGS-B takes no preconditioner, and its bound handling costs as much as emo-train's loss function.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from emotools.arrays import Array

_HISTORY_SIZE = 10
_SUFFICIENT_DECREASE = 1e-4  # the constant of the Armijo condition
_STEP_LENGTHS = [0.4**exponent for exponent in range(12)]


class _CurvaturePair(NamedTuple):
    step: Array
    gradient_change: Array
    curvature: float  # their dot product


def _compute_direction(
    gradient: Array, history: Sequence[_CurvaturePair], apply_preconditioner: Callable[[Array], Array]
) -> Array:
    """Return the quasi-Newton descent direction, by the two-loop recursion."""
    direction, coefficients = -gradient, []
    for pair in reversed(history):
        coefficients.append(pair.step @ direction / pair.curvature)
        direction -= coefficients[-1] * pair.gradient_change
    direction = apply_preconditioner(direction)
    if history:
        latest = history[-1]
        direction *= latest.curvature / (latest.gradient_change @ apply_preconditioner(latest.gradient_change))
    for pair, coefficient in zip(history, reversed(coefficients), strict=True):
        direction += (coefficient - pair.gradient_change @ direction / pair.curvature) * pair.step
    return direction


def minimize_lbfgs(
    compute_loss: Callable[[Array], tuple[float, Array]],
    initial_point: Array,
    apply_preconditioner: Callable[[Array], Array],
    *,
    tolerance: float,
    max_iterations: int,
) -> Array:
    """Return a local minimum of a non-negative loss, in the shape and dtype of the vector `initial_point`.

    Args:
        compute_loss: Returns the loss and its gradient at a point.
        initial_point: The start of the search.
        apply_preconditioner: Returns the product of an approximate inverse Hessian and a vector, as a new array.
        tolerance: The search ends when the predicted decrease of a step is below this fraction of the loss.
        max_iterations: The maximum number of steps.
    """
    point, history = initial_point, deque[_CurvaturePair](maxlen=_HISTORY_SIZE)
    loss, gradient = compute_loss(point)
    for _ in range(max_iterations):
        direction = _compute_direction(gradient, history, apply_preconditioner)
        slope = float(gradient @ direction)
        if -slope / 2 <= tolerance * loss:
            break
        for step_length in _STEP_LENGTHS:
            step = step_length * direction
            new_loss, new_gradient = compute_loss(point + step)
            if new_loss <= loss + _SUFFICIENT_DECREASE * step_length * slope:
                break
        else:
            break  # the remaining decrease is below the rounding error of the loss
        gradient_change = new_gradient - gradient
        # Positive curvature keeps the inverse Hessian positive definite where the loss is not convex.
        if (curvature := float(step @ gradient_change)) > 0:
            history.append(_CurvaturePair(step, gradient_change, curvature))
        point, loss, gradient = point + step, new_loss, new_gradient
    return point
