"""Print the benchmarks as Markdown tables: `python -m benchmarks [TOPIC ...]`."""

import os
import pkgutil
import subprocess
import sys
from importlib import import_module

import benchmarks

_SUPPORT_MODULES = ("__main__", "browser", "report")


def main(topics: list[str]) -> None:
    # Peers are measured on one thread, so this project is too. The limit must be set before NumPy loads.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    if len(topics) == 1:
        _print_table(topics[0])
        return
    modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    for topic in topics or [name for name in modules if name not in _SUPPORT_MODULES]:
        # One process for each topic, so that no cache or import carries over to the next.
        subprocess.run([sys.executable, "-m", "benchmarks", topic], check=True)


def _print_table(topic: str) -> None:
    print(f"\n### {topic.replace('_', ' ').capitalize()}\n")
    print("| What | Measured | Goal | Note |\n|---|---|---|---|")
    for measurement in import_module(f"benchmarks.{topic}").run_benchmarks():
        print(measurement.format_markdown(), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
