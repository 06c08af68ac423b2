"""Whether the files of one reading are so large that their matrices should stay on disk."""

from collections.abc import Iterable

from sciviz_dash.io.errors import explained
from sciviz_dash.io.h5ad import matrices_in
from sciviz_dash.io.in_file import n_values_in, open_root
from sciviz_dash.io.sample_files import SampleFiles
from sciviz_dash.io.tenx_h5 import matrix_groups

# About 40,000 cells of a droplet study. With its normalised copy, so much takes a gigabyte.
MOST_VALUES_IN_MEMORY = 1 << 26


def are_large(samples: Iterable[SampleFiles]) -> bool:
    return sum(map(_n_values, samples)) > MOST_VALUES_IN_MEMORY


def _n_values(sample: SampleFiles) -> int:
    """Count the values of a file's matrices that could be read in blocks."""
    if sample.kind not in ("h5ad", "zarr", "tenx_h5"):
        return 0
    with explained(sample.source.name, "a matrix"), open_root(sample.source.path) as root:
        names = matrix_groups(root) if sample.kind == "tenx_h5" else matrices_in(root)
        return sum(n_values_in(root[name]) for name in names)
