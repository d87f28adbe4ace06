import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.linalg.blas import dgemm, dgemv

from simulator.engine import products
from simulator.engine.separate import _link_blas


@numba.njit
def product(a, b, out):
    products.product(a, b, out)


@pytest.mark.parametrize(("rows", "columns"), [(70, 1), (1, 70), (70, 30)])
def test_a_large_product_rounds_like_the_blas_routine_that_numpy_chooses(rows, columns):
    _link_blas()
    random = np.random.default_rng(0)
    a, b, out = random.normal(size=(rows, 90)), random.normal(size=(90, columns)), np.empty((rows, columns))
    product(a, b, out)
    if columns == 1:
        expected = dgemv(1, a.T, b[:, 0], trans=1)
    elif rows == 1:
        expected = dgemv(1, b.T, a[0])
    else:
        expected = dgemm(1, b.T, a.T).T
    assert_array_equal(out, expected.reshape(out.shape))
