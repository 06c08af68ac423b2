"""The scikit-learn contract that every embedding method shares."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self, TypeVar, cast, dataclass_transform

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..errors import UserError
from ..metrics.blas import one_blas_thread
from .algebra import project
from .checks import Matrix, as_labels, as_matrix, require_varied
from .extras import Extra, Loadings
from .parameters import SIMILARITY, Parameter, Range
from .run import Run

T = TypeVar("T")
E = TypeVar("E", bound=Extra)

_LARGEST_SEED = 2**31 - 1


@dataclass_transform(kw_only_default=True, eq_default=False)
def with_settings(cls: type[T]) -> type[T]:
    """Write an estimator's `__init__`, with a keyword argument for each annotated attribute."""
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


def setting(parameter: Parameter) -> Any:
    """An argument that has the parameter's default, and that `fit` checks against its range."""
    return field(default=parameter.default, metadata={"parameter": parameter})


@with_settings
class Embedder(TransformerMixin, BaseEstimator):
    """Base of the methods. A subclass lists its settings and writes `_fit` and `_transform`.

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
    extras: ClassVar[tuple[type[Extra], ...]] = ()
    most_components: ClassVar[float] = np.inf

    n_components: int = field(default=2, kw_only=False)
    random_state: int | None = 0

    @property
    def takes_similarity(self) -> bool:
        """Whether X is a cell-by-cell similarity, with a column for each fitted cell."""
        return SIMILARITY in [v for v in self.get_params(deep=False).values() if isinstance(v, str)]

    @one_blas_thread()
    def fit(self, X: Any, y: Any = None, *, groups: Any = None, run: Run | None = None) -> Self:
        """Embed the rows of X.

        Parameters
        ----------
        X
            Cells × features, as an array, a sparse matrix or a DataFrame.
        y
            A label for every cell. A method that uses none ignores it.
        groups
            Each cell's donor. Blind placing then learns nothing from a cell's own donor.
        run
            Hears the progress. One that remembers stages makes a refit cheap.

        Returns
        -------
        This estimator, with the coordinates in `embedding_`.
        """
        run = run or Run()
        cells = run.stage(
            ("checked cells", self.keeps_sparse),
            lambda: require_varied(as_matrix(X, keep_sparse=self.keeps_sparse)),
        )
        self._read_settings()
        n, self.n_features_in_ = cells.shape
        if n <= self.n_components:
            raise UserError(
                f"{self.n_components} components need more than {n} cells: "
                "use more cells or fewer components."
            )
        if self.takes_similarity and n != self.n_features_in_:
            raise UserError(
                "A similarity matrix needs a row and a column for every cell, "
                f"but this one is {n:,} × {self.n_features_in_:,}."
            )
        labels = None
        if self.uses_labels:
            labels = run.stage(("checked labels", groups is None), lambda: as_labels(y, n, groups))
            self.classes_ = labels.classes
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.asarray(X.columns, object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        self.notes_: list[str] = []
        self.axis_names_ = [f"{self.axis_prefix}{i + 1}" for i in range(self.n_components)]

        with config_context(transform_output="default"):  # so that libraries give us arrays
            Z = self._fit(cells, labels, run)
        if (filled := Z.shape[1]) < self.n_components:
            flat = range(filled, self.n_components)
            self.axis_names_[filled:] = [f"Axis {i + 1} (flat)" for i in flat]
            self.notes_.append(f"The features used fill only {filled} of the axes.")
        self.embedding_ = self._coordinates(Z)
        return self

    def fit_transform(
        self, X: Any, y: Any = None, *, groups: Any = None, run: Run | None = None
    ) -> np.ndarray:
        """Embed the rows of X, and give their coordinates.

        Parameters
        ----------
        X, y, groups, run
            As for `fit`.

        Returns
        -------
        An array of cells × `n_components`, which is also kept as `embedding_`.
        """
        # A subclass's own `fit` need not take groups.
        given = {} if groups is None else {"groups": groups}
        return self.fit(X, y, run=run, **given).embedding_

    def prepare_drags(self, run: Run) -> None:
        """Work ahead after a fit, so that a slider need not wait.

        Parameters
        ----------
        run
            The fit's run, whose memory keeps what is worked out.
        """

    @one_blas_thread()
    def transform(self, X: Any) -> np.ndarray:
        """Place new cells in the fitted picture, from their features alone.

        Parameters
        ----------
        X
            New cells × the features that were fitted, in the same order.

        Returns
        -------
        An array of new cells × `n_components`.
        """
        check_is_fitted(self, "embedding_")
        cells = as_matrix(X, keep_sparse=self.keeps_sparse)
        if cells.shape[1] != self.n_features_in_:
            raise UserError(
                f"X has {cells.shape[1]} features, but {type(self).__name__} "
                f"is expecting {self.n_features_in_} features as input."
            )
        self._require_fitted_names(getattr(X, "columns", None))
        with config_context(transform_output="default"):
            return self._coordinates(self._transform(cells))

    def extra(self, kind: type[E]) -> E:
        """Give a result that the fitted method offers beside its picture.

        Parameters
        ----------
        kind
            One of the classes in `extras`, such as `Loadings`. Any other is a LookupError.

        Returns
        -------
        An instance of that class.
        """
        check_is_fitted(self, "embedding_")
        if kind not in self.extras:
            raise LookupError(f"{type(self).__name__} does not offer {kind.__name__}.")
        return cast(E, self._extra(kind))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the axes, as they head the columns after `set_output(transform="pandas")`.

        Parameters
        ----------
        input_features
            The features' names, which are only checked against the fitted ones.

        Returns
        -------
        An array with a name for each axis.
        """
        check_is_fitted(self, "embedding_")
        self._require_fitted_names(input_features)
        return np.asarray(self.axis_names_, object)

    def _fit(self, X: Any, labels: Any, run: Run) -> np.ndarray:
        """Return the embedding. `labels` are `EncodedLabels` if used. Seed from `self._seed`."""
        raise NotImplementedError

    def _transform(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def _extra(self, kind: type[Extra]) -> Extra:
        """Make the extra of this kind, which is one of `extras`."""
        raise NotImplementedError

    def _read_settings(self) -> None:
        Range(1, self.most_components, True).require("The number of components", self.n_components)
        seed = self.random_state
        self._seed = np.random.randint(_LARGEST_SEED) if seed is None else seed
        Range(0, _LARGEST_SEED, whole=True).require("The seed", self._seed)
        for argument in fields(cast(Any, self)):
            if "parameter" in argument.metadata:
                argument.metadata["parameter"].require(getattr(self, argument.name))

    def _leading(self, X: np.ndarray, n_leading: int | None, run: Run) -> np.ndarray:
        """The first columns of X, in which distances are measured. By default that is all."""
        if n_leading is None or n_leading == X.shape[1]:
            return X
        Range(1, X.shape[1], whole=True).require("The number of leading columns", n_leading)
        return run.stage(("leading", n_leading), lambda: np.ascontiguousarray(X[:, :n_leading]))

    def _require_fitted_names(self, names: Any) -> None:
        if names is not None and list(names) != list(getattr(self, "feature_names_in_", names)):
            raise UserError("The new cells must have the fitted features, in the same order.")

    def _padded(self, columns: np.ndarray) -> np.ndarray:
        """A copy with a column per component, so that no caller can alter a shared stage."""
        return np.pad(columns, ((0, 0), (0, self.n_components - columns.shape[1])))

    def _coordinates(self, Z: np.ndarray) -> np.ndarray:
        if not np.isfinite(Z).all():
            raise UserError(
                "The values are too extreme for these settings: "
                "log-transform or scale the data, or return to the default settings."
            )
        return self._padded(Z)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.uses_labels
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.takes_similarity
        tags.transformer_tags.preserves_dtype = []
        return tags


class LinearEmbedder(Embedder):
    """A method whose picture is (X − `mean_`) · `loadings_`, with a row of loadings per feature."""

    keeps_sparse = True
    extras: ClassVar[tuple[type[Extra], ...]] = (Loadings,)

    mean_: np.ndarray
    loadings_: np.ndarray

    def _transform(self, X: Matrix) -> np.ndarray:
        return project(X, self.mean_, self.loadings_)

    def _extra(self, kind: type[Extra]) -> Extra:
        return Loadings(self.loadings_)
