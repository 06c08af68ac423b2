"""Run each Numba kernel once during set-up, so that no user waits for it to be compiled."""

import numpy as np
from anndata import AnnData
from scipy import sparse

import sciviz_dash as sv
from sciviz_dash.analysis import differences, markers

random = np.random.default_rng(0)
labels = np.arange(60) % 3

dense = random.normal(size=(60, 12)).astype(np.float32)
for method in sv.SSPCA(label_term="confusion"), sv.SupCPM(), sv.HSSLDA(), sv.TopologicalPCA():
    method.fit(dense, labels)
sv.estimator("quick_umap").fit(dense)

# Many cells are solved in single precision.
sv.TopologicalPCA().fit(random.normal(size=(12_001, 12)).astype(np.float32))

# With so many genes, some are chosen.
counts = sparse.csr_matrix(random.poisson(0.05, size=(60, 2100)), dtype=np.float32)
features = sv.preprocess(AnnData(counts))
sv.HSSLDA().fit(features.spaces.named, labels[features.rows])
markers.class_profiles(features.expression.values, labels[features.rows])

differences.compile_kernels()
