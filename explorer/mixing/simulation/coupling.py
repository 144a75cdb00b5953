"""A reflection-maximal coupling of ball walkers with partners that start from the target.

A partner stays stationary, so the distance to the target is at most the probability that the pair has not
met. This is the L-lag coupling of Biswas, Jacob and Vanetti (2019), with infinite lag.
"""

import math

import numpy as np

from explorer._util.arrays import Array
from explorer._util.compilation import jit_inline, jit_nonallocating_kernel
from explorer.densities.target import (
    Target,
    TargetData,
    TargetWorkspace,
    allocate_target_workspace,
    evaluate_target_log_density,
)
from explorer.geometry.affine import add_scaled, copy_into, dot
from explorer.walks.steps.rng import RandomStream, create_streams, draw_uniform, fill_ball


class CoupledWalkers:
    """Independent walkers from `starts`, of which the first `len(partners)` are coupled to `partners`.

    `meeting_times` holds the step at which each pair met, or infinity if it has not.
    """

    def __init__(
        self,
        target: Target,
        radius: float,
        starts: Array,
        partners: Array,
        lazy: bool,
        rng: np.random.Generator,
    ) -> None:
        self.points, self.partners = starts.copy(), partners.copy()
        self.meeting_times = np.full(len(partners), np.inf)
        self.step_count = 0
        self._data, self._radius, self._lazy = target.get_kernel_data(), radius, lazy
        self._streams = create_streams(int(rng.integers(2**63)), len(starts))

    @property
    def unmet_pair_count(self) -> int:
        """The number of pairs that have not met."""
        return int(np.isinf(self.meeting_times).sum())

    def run_steps(self, step_count: int) -> None:
        """Advance every walker, and every partner that has not met its walker, by `step_count` steps."""
        _run_coupled_steps(
            self._data,
            self._radius,
            self._lazy,
            self.step_count,
            int(step_count),
            self.points,
            self.partners,
            self.meeting_times,
            self._streams,
            allocate_target_workspace(self._data),
            np.empty((3, self.points.shape[1])),
        )
        self.step_count += int(step_count)


@jit_nonallocating_kernel
def _run_coupled_steps(
    data: TargetData,
    radius: float,
    lazy: bool,
    completed_step_count: int,
    step_count: int,
    points: Array,
    partners: Array,
    meeting_times: Array,
    streams: RandomStream,
    workspace: TargetWorkspace,
    buffers: Array,
) -> None:
    proposal, partner_proposal, difference = buffers[0], buffers[1], buffers[2]
    for index in range(len(points)):
        point, partner, stream = points[index], partners[min(index, len(partners) - 1)], streams[index]
        is_unmet = index < len(partners) and meeting_times[index] == math.inf
        log_density = evaluate_target_log_density(data, point, workspace)
        partner_log_density = evaluate_target_log_density(data, partner, workspace)
        for step in range(completed_step_count + 1, completed_step_count + step_count + 1):
            if lazy and draw_uniform(stream) < 0.5:
                continue
            fill_ball(stream, proposal, radius)
            is_shared = is_unmet and _couple_proposal(
                point, partner, proposal, radius, partner_proposal, difference
            )
            add_scaled(proposal, 1.0, point)
            # A common uniform variate maximises the probability that both chains accept.
            log_uniform = math.log(draw_uniform(stream))
            proposed_log_density = evaluate_target_log_density(data, proposal, workspace)
            is_accepted = proposed_log_density - log_density > log_uniform
            if is_accepted:
                copy_into(point, proposal)
                log_density = proposed_log_density
            if is_unmet:
                if is_shared:
                    copy_into(partner_proposal, proposal)
                else:
                    proposed_log_density = evaluate_target_log_density(data, partner_proposal, workspace)
                if proposed_log_density - partner_log_density > log_uniform:
                    copy_into(partner, partner_proposal)
                    partner_log_density = proposed_log_density
                    if is_shared and is_accepted:
                        is_unmet, meeting_times[index] = False, step


@jit_inline
def _couple_proposal(
    point: Array, partner: Array, offset: Array, radius: float, partner_proposal: Array, difference: Array
) -> bool:
    """Return whether `point + offset` is in the partner's ball. If not, reflect it into `partner_proposal`.

    The reflection swaps the two balls, so the partner's proposal is uniform in its own.
    """
    copy_into(difference, point)
    add_scaled(difference, -1.0, partner)
    inner_product, squared_distance = dot(difference, offset), dot(difference, difference)
    if squared_distance + 2 * inner_product + dot(offset, offset) <= radius * radius:
        return True
    copy_into(partner_proposal, partner)
    add_scaled(partner_proposal, 1.0, offset)
    add_scaled(partner_proposal, -2 * inner_product / squared_distance, difference)
    return False
