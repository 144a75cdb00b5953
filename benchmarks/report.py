"""What a benchmark reports, and the clocks that it uses."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    """One measured figure, beside its goal if it has one."""

    label: str
    value: float
    unit: str
    min_goal: float | None = None
    max_goal: float | None = None
    note: str = ""

    def format_markdown(self) -> str:
        """Return the measurement as a line of a Markdown table."""
        goal, is_met = "", True
        if self.min_goal is not None:
            goal, is_met = f"≥ {self.min_goal:g}", self.value >= self.min_goal
        if self.max_goal is not None:
            goal, is_met = f"≤ {self.max_goal:g}", self.value <= self.max_goal
        figure = f"{self.value:,.0f}" if abs(self.value) >= 100 else f"{self.value:.3g}"
        return (
            f"| {self.label} | {figure} {self.unit} | {goal}{'' if is_met else ' **missed**'} | {self.note} |"
        )


def measure_seconds(
    task: Callable[[], object], *, repeat_count: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """Return the median time of `task`, in CPU seconds unless another clock is given."""
    times = []
    for _ in range(repeat_count):
        start_time = clock()
        task()
        times.append(clock() - start_time)
    return statistics.median(times)
