"""The scikit-learn contract that every embedding method shares."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .algebra import project
from .checks import Matrix, as_labels, as_matrix, require_number, require_varied
from .run import Run


class Embedder(TransformerMixin, BaseEstimator):
    """Base of the methods. A subclass stores its parameters and writes `_fit` and `_transform`.

    Attributes
    ----------
    embedding_ : (n, n_components) array
        Coordinates of the fitted cells. Axes that the data cannot fill are zero.
    axis_names_ : list of str
    notes_ : list of str
        A plain sentence for each approximation made.
    """

    uses_labels: ClassVar[bool] = False
    keeps_sparse: ClassVar[bool] = False
    axis_prefix: ClassVar[str] = "Axis "

    n_components: int
    random_state: int

    def fit(self, X: Any, y: Any = None, *, run: Run | None = None) -> Self:
        """Embed the rows of X. A `run` that remembers stages makes a refit cheap."""
        run = run or Run()
        require_number("The number of components", self.n_components, 1, whole=True)
        require_number("The seed", self.random_state, 0, 2**31 - 1, whole=True)
        cells = run.stage(
            ("checked cells", self.keeps_sparse),
            lambda: require_varied(as_matrix(X, keep_sparse=self.keeps_sparse)),
        )
        n, self.n_features_in_ = cells.shape
        if n <= self.n_components:
            raise ValueError(
                f"{self.n_components} components need more than {n} cells: "
                "use more cells or fewer components."
            )
        labels = None
        if self.uses_labels:
            labels = run.stage(("checked labels",), lambda: as_labels(y, n))
            self.classes_ = labels.classes
        self._columns = list(X.columns) if hasattr(X, "columns") else None
        self.notes_: list[str] = []
        self.axis_names_ = [f"{self.axis_prefix}{i + 1}" for i in range(self.n_components)]

        Z = self._fit(cells, labels, run)
        if (filled := Z.shape[1]) < self.n_components:
            flat = range(filled, self.n_components)
            self.axis_names_[filled:] = [f"Axis {i + 1} (flat)" for i in flat]
            self.notes_.append(f"The features used fill only {filled} of the axes.")
        self.embedding_ = self._coordinates(Z)
        return self

    def fit_transform(self, X: Any, y: Any = None, *, run: Run | None = None) -> np.ndarray:
        return self.fit(X, y, run=run).embedding_

    def transform(self, X: Any) -> np.ndarray:
        """Place new cells in the fitted picture, from their features alone."""
        check_is_fitted(self, "embedding_")
        cells = as_matrix(X, keep_sparse=self.keeps_sparse)
        if cells.shape[1] != self.n_features_in_:
            raise ValueError(
                f"The new cells have {cells.shape[1]:,} features, "
                f"but the fitted cells had {self.n_features_in_:,}."
            )
        if self._columns and list(getattr(X, "columns", self._columns)) != self._columns:
            raise ValueError("The new cells must have the fitted features, in the same order.")
        return self._coordinates(self._transform(cells))

    def _fit(self, X: Any, labels: Any, run: Run) -> np.ndarray:
        """Return the embedding. `labels` is a `Labels` if the method uses them."""
        raise NotImplementedError

    def _transform(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def _padded(self, columns: np.ndarray) -> np.ndarray:
        """A copy with a column per component, so that no caller can alter a shared stage."""
        return np.pad(columns, ((0, 0), (0, self.n_components - columns.shape[1])))

    def _coordinates(self, Z: np.ndarray) -> np.ndarray:
        if not np.isfinite(Z).all():
            raise ValueError(
                "The values are too extreme for these settings: "
                "log-transform or scale the data, or return to the default settings."
            )
        return self._padded(Z)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.uses_labels
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = "precomputed" in (
            getattr(self, "kernel", None),
            getattr(self, "metric", None),
        )
        return tags


class LinearEmbedder(Embedder):
    """A method whose picture is (X − `mean_`) · `loadings_`, with a row of loadings per feature."""

    keeps_sparse = True

    mean_: np.ndarray
    loadings_: np.ndarray

    def _transform(self, X: Matrix) -> np.ndarray:
        return project(X, self.mean_, self.loadings_)
