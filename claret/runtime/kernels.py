"""The decorator for hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

F = TypeVar("F", bound=Callable[..., Any])


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a `function` with numba: serial, free of the GIL and cached. It takes `options` too.

    Run kernels side by side through the parallel map. A kernel calls only kernels of its own
    file, because numba's cache does not notice a change in another.
    """
    if function is None:
        return lambda function: kernel(function, **options)
    import numba

    options = {"nogil": True, "error_model": "numpy"} | options
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # neither the package's folder nor the home folder is writable
        return numba.njit(function, **options)
