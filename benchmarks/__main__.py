"""Time SciViz Dash beside its peers, in one run: python -m benchmarks [--final] [row ...]"""

import argparse
import sys
from functools import partial

from benchmarks import (
    accuracy,
    browser,
    cell_types,
    classroom,
    designs,
    driving,
    inputs,
    memory,
    methods,
    pathways,
    pipeline,
    pitfalls,
    reading,
    response,
    sharing,
    studies,
    verdicts,
    waiting,
)
from benchmarks.timing import print_rows


def main():
    others = pipeline.ROWS | reading.ROWS | browser.ROWS | classroom.ROWS | verdicts.ROWS
    others |= cell_types.ROWS
    others |= accuracy.ROWS | waiting.ROWS | studies.ROWS | pitfalls.ROWS | memory.ROWS
    others |= driving.ROWS | designs.ROWS | pathways.ROWS
    others |= response.ROWS | sharing.ROWS
    names = [*methods.ROWS, *others]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--final", action="store_true", help="use the inputs kept from tuning")
    parser.add_argument("--input", choices=inputs.DENSE, help="give the methods only this input")
    parser.add_argument(
        "--peer", action="append", choices=methods.PEERS, help="race only these in small and large"
    )
    options = parser.parse_args()
    if unknown := set(options.rows) - set(names):
        parser.error(f"no such row: {', '.join(unknown)}")
    sources = (options.input,) if options.input else tuple(inputs.DENSE)
    every = {name: partial(row, sources=sources) for name, row in methods.ROWS.items()} | others
    for name in ("small", "large"):
        every[name] = partial(every[name], peers=options.peer or tuple(methods.PEERS))
    rows = (row for name in options.rows or names for row in every[name](options.final))
    return 0 if print_rows(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
