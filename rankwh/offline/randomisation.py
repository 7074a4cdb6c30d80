"""Fisher's randomisation test of two runs' differences on each query."""

import numpy as np
from numpy.typing import NDArray

_EXACT_UP_TO = 16
_DRAWS = 10_000
_SIGNS_AT_ONCE = 2**22


def randomisation_test(differences: NDArray[np.float64]) -> float:
    """Fisher's test: the share of ways to sign the differences whose sum is as far from 0 as the real one.

    A few differences are signed in every way. More are signed at random, from a fixed seed.
    """
    count, total = len(differences), differences.sum()
    least = abs(total) - 1e-12 * np.abs(differences).sum()

    def as_extreme(flips: NDArray[np.integer]) -> int:
        return int(np.count_nonzero(np.abs(total - 2 * (flips @ differences)) >= least))

    if count <= _EXACT_UP_TO:
        return as_extreme(np.arange(1 << count)[:, None] >> np.arange(count) & 1) / (1 << count)
    random = np.random.default_rng(0)
    batch = max(_SIGNS_AT_ONCE // count, 1)
    extreme = 0
    for start in range(0, _DRAWS, batch):
        packed = random.integers(256, size=(min(batch, _DRAWS - start), (count + 7) // 8), dtype=np.uint8)
        extreme += as_extreme(np.unpackbits(packed, axis=1, count=count))
    # The real signs count as one more draw, so that no p-value is 0.
    return (extreme + 1) / (_DRAWS + 1)
