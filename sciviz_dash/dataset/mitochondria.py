"""Which genes are mitochondrial, by the names and ids that each species' annotation gives them."""

import numpy as np

from sciviz_dash.dataset.matrices import Block

_ENSEMBL = (
    # The 13 proteins and two ribosomal RNAs of humans, and then of mice.
    r"ENSG00000(198(888|763|804|712|899|938|840|886|786|695|727)|228253|212907|211459|210082)",
    r"ENSMUSG000000(643(37|39|41|45|51|54|56|57|58|60|63|67|68|70)|65947)",
)
# In the order of trial. A later one may match other genes in a species that an earlier one fits.
_CONVENTIONS = (
    # Vertebrates and flies, after any genome's prefix, and as R's make.names respells them.
    r"(\w+_)?mt[-:].+|(\w+_)?mt[._][a-z].*",
    rf"({'|'.join(_ENSEMBL)})(\.\d+)?",
    r"ATMG\d{5}",  # Arabidopsis
    r"Q0\d{3}",  # yeast
    r"MTCE\.\d+|nduo-\d|ndfl-4|ctc-\d|ctb-1|atp-6",  # worms
    r"(MT)?(ND[1-6]|ND4L|COX?[1-3]|ATP[68]|CYT?B)",  # pigs, cattle, macaques and chickens
)
# Unprefixed names count only as a set, since COX1 and COX2 are also names of nuclear genes.
_FEWEST_UNPREFIXED = 5


def mitochondrial(block: Block) -> np.ndarray:
    """A mask of the block's features. It is all false if no convention fits."""
    for pattern in _CONVENTIONS:
        fewest = _FEWEST_UNPREFIXED if pattern is _CONVENTIONS[-1] else 1
        for names in (block.names, block.ids):
            matches = np.asarray(names.astype(str).str.fullmatch(pattern, case=False))
            if matches.sum() >= fewest:
                return matches
    return np.zeros(len(block.names), dtype=bool)
