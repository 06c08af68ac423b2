"""The cell-cycle gene sets of Macosko et al. (Cell 2015), after Whitfield et al. (2002)."""

from importlib.resources import files


def cell_cycle_genes() -> dict[str, list[str]]:
    """Human gene symbols for each of five phases, in the order of the cycle."""
    lines = files(__package__).joinpath("cell_cycle_genes.gmt").read_text("utf-8").splitlines()
    return {phase: genes for phase, _, *genes in (line.split("\t") for line in lines)}
