"""Runs samples, and compares each with its NumPy reference.

usage: check.py FOLDER [SAMPLE...]

FOLDER holds SAMPLE.py and libSAMPLE.so, made as docs/calling-kernels.md says.
"""

import importlib
import sys
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
# What the kernel gave, what it should have, and the largest error to allow.
Outcome = tuple[Array, Array, float]


def random(*shape: int, dtype: DTypeLike = np.float32) -> Array:
    return generator.standard_normal(shape).astype(dtype)


def unwritten(*shape: int) -> Array:
    return np.full(shape, np.nan, np.float32)


def exact(values: Array) -> Array:
    return values.astype(np.float64)


def softmax_of(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def vector_add(kernels: ModuleType) -> Outcome:
    a, b, out = random(32, 256), random(32, 256), unwritten(32, 256)
    kernels.vector_add(a, b, out, count=32)
    return out, a + b, 0


def softmax(kernels: ModuleType) -> Outcome:
    scores, weights = random(64, 128), unwritten(64, 128)
    kernels.softmax(scores, weights, rows=64)
    return weights, softmax_of(exact(scores)), 1e-6


def rms_norm(kernels: ModuleType) -> Outcome:
    x, weight, out = random(61, 512), random(512), unwritten(61, 512)
    kernels.rms_norm(x, weight, out, rows=61, epsilon=1e-2, blocks=3)
    return out, x / np.sqrt((exact(x) ** 2).mean(axis=1, keepdims=True) + 1e-2) * weight, 2e-5


def matmul(kernels: ModuleType) -> Outcome:
    a, b = random(64, 256, dtype=np.float16), random(256, 64, dtype=np.float16)
    c = unwritten(64, 64)
    kernels.matmul(a, b, c)
    return c, exact(a) @ exact(b), 2e-4


def gemm(kernels: ModuleType) -> Outcome:
    a, b = random(128, 256, dtype=np.float16), random(256, 192, dtype=np.float16)
    c = unwritten(128, 192)
    kernels.gemm(a, b, c, m=128, n=192, k=256, blocks=4)
    return c, exact(a) @ exact(b), 2e-4


def mixed(kernels: ModuleType) -> Outcome:
    a, b = random(32, 32, dtype=np.float16), random(32, 32, dtype=np.float16)
    out = unwritten(32, 32)
    kernels.matmul_relu(a, b, ring=unwritten(2, 1024), out=out)
    return out, np.maximum(exact(a) @ exact(b), 0), 2e-5


def flash_attention(kernels: ModuleType) -> Outcome:
    q, k, v = (random(rows, 64, dtype=np.float16) for rows in (96, 320, 320))
    out = unwritten(96, 64)
    kernels.flash_attention(q, k, v, out, unwritten(3, 12288), keys=320, scale=0.125, blocks=3)
    # The kernel rounds the weights to f16 for the second product.
    return out, softmax_of(exact(q) @ exact(k).T * 0.125) @ exact(v), 5e-4


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.path.insert(0, sys.argv[1])
    samples = (vector_add, softmax, rms_norm, matmul, gemm, mixed, flash_attention)
    checks = {check.__name__: check for check in samples}
    passed = True
    for name in sys.argv[2:] or checks:
        generator = np.random.default_rng(0)
        got, want, allowed = checks[name](importlib.import_module(name))
        error = np.abs(got - want).max()
        print(f"{name}: {'ok' if error <= allowed else 'WRONG'}, largest error {error:.1e}")
        passed &= error <= allowed
    sys.exit(0 if passed else 1)
