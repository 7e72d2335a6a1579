"""JAX, with the epoch loop under `jit`. Which axis order is fastest varies, so several compete."""

from functools import reduce
from operator import mul

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from tools.benchmark.jobs import UNREACHABLE_MSE, Job, Trainer
from tools.benchmark.models import Layer

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
EPOCHS_PER_CALL = 64
"""With shuffling. NumPy draws the orders: `jax.random.permutation` can outlast a small epoch."""
LOOPS = {
    "dispatched": {"xla_disable_hlo_passes": "small-while-loop-hoisting"},
    "whole loop": {"xla_cpu_experimental_ynn_fusion_type": ""},
}
"""XLA can run a loop's operations one by one, with a library's matrix products, or compile the
whole loop as one function without them. That is several times as fast for a small network, but
the threshold for it is global: `__main__` lifts it, and these options choose for each function."""
WHOLE_LOOP_PRODUCTS = 500_000
"""Multiplications in one forward pass of a batch, past which a whole loop is not worth trying."""


class _Rows:
    """Values are (rows, nodes), and `vmap` adds the runs."""

    axis = 1

    def arranged(self, batches):
        """From (..., rows, columns)."""
        return batches

    def affine(self, z, w, b):
        return z @ w + b

    def products(self, z, layer: Layer):
        return reduce(mul, (self.affine(z, s, c) for s, c in layer.selectors()))

    def over_runs(self, function, runs: int):
        """Turn a function of one run's numbers, and of data, into one of all runs' numbers."""
        return jax.vmap(function, (0, None, None)) if runs > 1 else function

    def packed(self, array):
        """From (runs, ...)."""
        return array if len(array) > 1 else array[0]

    def unpacked(self, array, runs: int):
        return array if runs > 1 else array[None]


class _Columns(_Rows):
    """Values are (nodes, rows), which suits narrow layers."""

    axis = 0

    def arranged(self, batches):
        return batches.swapaxes(-1, -2)

    def affine(self, z, w, b):
        return w.T @ z + b[:, None]


class _Lanes(_Rows):
    """Values are (rows, nodes, runs), and sums are elementwise loops that XLA can fuse."""

    def arranged(self, batches):
        return batches[..., None]

    def affine(self, z, w, b):
        if len(z) > 1 and z.shape[2] == 1:  # All runs read these rows, so it is one matrix product.
            return jnp.tensordot(z[..., 0], w, 1) + b
        return (z[:, :, None] * w).sum(1) + b

    def products(self, z, layer: Layer):
        return jnp.stack([reduce(mul, (z[:, i] for i in term)) for term in layer.terms], 1)

    def over_runs(self, function, runs: int):
        return function

    def packed(self, array):
        return np.moveaxis(array, 0, -1)

    def unpacked(self, array, runs: int):
        return np.moveaxis(array, -1, 0)


def trainers(job: Job) -> dict[str, Trainer]:
    forms = {"rows": _Rows()}
    if job.batch > 1:
        forms["columns"] = _Columns()
    if job.batch == 1 or job.runs > 1:
        forms["lanes"] = _Lanes()
    products = job.batch * job.runs * sum(layer.mask.size for layer in job.model.layers)
    return {
        _name(job, name, loop): _trainer(job, form, compiler_options)
        for name, form in forms.items()
        for loop, compiler_options in LOOPS.items()
        if loop == "dispatched" or products < WHOLE_LOOP_PRODUCTS
    }


def _name(job: Job, form: str, loop: str) -> str:
    """`vmap` with XLA's own settings is how a sweep is usually written, so it gets a column."""
    usual = job.runs > 1 and form != "lanes" and loop == "dispatched"
    return f"{'JAX vmap' if usual else 'JAX tuned' if job.runs > 1 else 'JAX'}: {form}, {loop}"


def gpu_trainers(job: Job) -> dict[str, Trainer]:
    return {"JAX: vmap": _trainer(job, _Rows(), {}), "JAX: lanes": _trainer(job, _Lanes(), {})}


def _trainer(job: Job, form: _Rows, compiler_options: dict) -> Trainer:
    start = jax.tree.map(lambda array: jnp.asarray(form.packed(array)), job.start)
    zeros = jax.tree.map(jnp.zeros_like, start)
    run = jax.jit(_epochs(job, form), compiler_options=compiler_options)
    x, y = jnp.asarray(job.features), jnp.asarray(job.y)
    rng = np.random.default_rng(job.seed)

    def train(epochs: int, shuffle: bool):
        if job.recipe.defaults:
            state = start, zeros, zeros, np.float32(0)
            for done in range(0, epochs, EPOCHS_PER_CALL):
                count = min(EPOCHS_PER_CALL, epochs - done)
                orders = np.tile(np.arange(len(x), dtype=np.int32), (EPOCHS_PER_CALL, 1))
                if shuffle:
                    rng.permuted(orders[:count], axis=1, out=orders[:count])
                state = run(state, x, y, count, orders)
        else:
            state = run((start, zeros), x, y, epochs, None)
        return jax.tree.map(lambda array: form.unpacked(np.asarray(array), job.runs), state[0])

    return train


def _epochs(job: Job, form: _Rows):
    """The count of epochs is an argument, so that one compilation serves the check and the race."""
    squares = _squared_error(job, form)
    gradient = form.over_runs(jax.grad(lambda *a: squares(*a) / (2 * job.batch)), job.runs)
    update = _adam if job.recipe.defaults else _sgd

    def step(state, batch):
        return update(job.recipe, state, gradient(state[0], *batch)), None

    def batched(*arrays):
        return [form.arranged(a.reshape(-1, job.batch, a.shape[1])) for a in arrays]

    def plain(state, x, y, count, _orders):
        batches = batched(x, y)
        if job.batch == len(x):
            whole = [each[0] for each in batches]
            return lax.fori_loop(0, count, lambda _, state: step(state, whole)[0], state)
        return lax.fori_loop(0, count, lambda _, state: lax.scan(step, state, batches)[0], state)

    def tested(state, x, y, count, orders):
        """All runs share one row order and stop together, which is less than netgraph does."""
        whole = form.arranged(x), form.arranged(y)

        def epoch(carry):
            done, state, _ = carry
            state = lax.scan(step, state, batched(x[orders[done]], y[orders[done]]))[0]
            mse = form.over_runs(squares, job.runs)(state[0], *whole).sum() / (y.size * job.runs)
            return done + 1, state, mse > UNREACHABLE_MSE

        return lax.while_loop(lambda c: (c[0] < count) & c[2], epoch, (0, state, True))[1]

    return tested if job.recipe.defaults else plain


def _squared_error(job: Job, form: _Rows):
    shape = job.model.shape

    def squares(numbers, z, y):
        for index, (layer, (w, b)) in enumerate(zip(job.model.layers, numbers, strict=True)):
            terms = form.products(z, layer) if index and layer.has_products else z
            total = form.affine(terms, w * form.packed(layer.mask[None]) if shape.masked else w, b)
            out = jax.nn.sigmoid(total) if layer.activation == "sigmoid" else total
            z = jnp.concatenate([z, out], form.axis) if shape.skips else out
        return jnp.square(out - y).sum()

    return squares


def _sgd(recipe, state, gradient):
    numbers, velocity = state
    velocity = jax.tree.map(lambda v, g: recipe.momentum * v - recipe.rate * g, velocity, gradient)
    return jax.tree.map(jnp.add, numbers, velocity), velocity


def _adam(recipe, state, gradient):
    numbers, mean, square, t = state
    t += 1
    mean = jax.tree.map(lambda m, g: BETA1 * m + (1 - BETA1) * g, mean, gradient)
    square = jax.tree.map(lambda s, g: BETA2 * s + (1 - BETA2) * g * g, square, gradient)
    stride, unbias = recipe.rate / (1 - BETA1**t), 1 / (1 - BETA2**t)
    numbers = jax.tree.map(
        lambda w, m, s: w - stride * m / (jnp.sqrt(s * unbias) + EPSILON), numbers, mean, square
    )
    return numbers, mean, square, t
