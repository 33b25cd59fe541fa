"""One epoch of mini-batch Adam on the GLVQ loss."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nervura.competitive.glvq_loss import MiniBatch, apply_projection, compute_loss_and_gradients
from nervura.data.source import DataSource
from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.threads import make_slices
from nervura.search.metrics import normalize_rows
from nervura.training.adam import Moments, copy_to_vectors, run_adam_step


@dataclass(frozen=True)
class GLVQOptimizer:
    """Optimizes on features standardized as `(x - center) / scales`, so one rate suits any data."""

    center: Floats
    scales: Floats
    prototype_classes: Ints
    steepness: float
    is_cosine: bool
    batch_size: int

    def run_epoch(
        self,
        prototypes: Floats,
        projection: Floats | None,
        moments: Moments,
        source: DataSource,
        positions: Ints,
        rates: Floats,
    ) -> tuple[Floats, Floats | None, Moments, float]:
        """Split the rows at `positions` into one batch per rate, and take an Adam step on each.

        Return the new prototypes, projection and moments, and the mean loss. No argument changes.
        """
        # Adam's step size does not depend on a parameter's scale, so these two factors set the
        # relative rates. A component of a unit vector is about n_features**-0.5.
        prototype_scale = prototypes.shape[1] ** -0.5 if self.is_cosine else 1.0
        projection_divisor = 10 if projection is not None and projection.ndim == 2 else 2
        standardized = np.empty(0) if projection is None else projection * self.scales
        parameters = copy_to_vectors(
            np.concatenate(
                [
                    standardized.ravel() * projection_divisor,
                    ((prototypes - self.center) / self.scales).ravel() / prototype_scale,
                ]
            )
        )
        n_parameters = standardized.size + prototypes.size
        gradients = np.zeros_like(parameters)
        projection_values, prototype_values = np.split(
            parameters.ravel()[:n_parameters], [standardized.size]
        )
        projection_gradient, prototype_gradient = np.split(
            gradients.ravel()[:n_parameters], [standardized.size]
        )

        def unpack_parameters() -> tuple[Floats, Floats | None]:
            points = prototype_values.reshape(prototypes.shape) * prototype_scale
            if projection is None:
                return points, None
            return points, projection_values.reshape(projection.shape) / projection_divisor

        moment_vectors = copy_to_vectors(moments.means), copy_to_vectors(moments.squares)
        n_updates, total_loss = moments.n_updates, 0.0
        batches = self._iterate_batches(source, positions, len(rates))
        for rate, batch in zip(rates, batches, strict=True):
            points, factors = unpack_parameters()
            loss, points_gradient, factors_gradient = compute_loss_and_gradients(
                batch, points, self.prototype_classes, factors, self.steepness, self.is_cosine
            )
            prototype_gradient[:] = points_gradient.ravel()
            if factors_gradient is not None:
                projection_gradient[:] = factors_gradient.ravel()
            n_updates += 1
            run_adam_step(parameters, gradients, moment_vectors, rate, n_updates)
            total_loss += loss

        points, factors = unpack_parameters()
        means, squares = (vectors.ravel()[:n_parameters] for vectors in moment_vectors)
        return (
            normalize_rows(points) if self.is_cosine else points * self.scales + self.center,
            None if factors is None else factors / self.scales,
            Moments(means, squares, n_updates),
            total_loss / len(positions),
        )

    def _iterate_batches(
        self, source: DataSource, positions: Ints, n_batches: int
    ) -> Iterator[MiniBatch]:
        """Yield standardized batches of near-equal size, copying the rows of several at once."""
        size, remainder = divmod(len(positions), n_batches)
        bounds = [i * size + min(i, remainder) for i in range(n_batches + 1)]
        y = source.targets[source.row_indices[positions]]
        weights = source.relative_weights[positions]
        for group in make_slices(n_batches, 2**16 // (self.batch_size * len(self.scales))):
            offset = bounds[group.start]
            X = source.take(positions[offset : bounds[group.stop]])
            X = apply_projection(X - self.center if self.center.any() else X, 1 / self.scales)
            for start, stop in pairwise(bounds[group.start : group.stop + 1]):
                yield MiniBatch(
                    X[start - offset : stop - offset], y[start:stop], weights[start:stop]
                )
