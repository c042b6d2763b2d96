"""What the CPU that we compile for can do. It decides how fast a kernel is, and never what it computes."""

import platform

import numba
from llvmlite import binding


def _x86_features() -> list[str] | None:
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return None
    features = numba.config.CPU_FEATURES
    return str(binding.get_host_cpu_features().flatten() if features is None else features).split(",")


_FEATURES = _x86_features()

HAS_FMA = _FEATURES is None or "+fma" in _FEATURES
HAS_AVX512 = "+avx512f" in (_FEATURES or ())

# AVX-512 has two multiply-add units a whole vector wide, which need two hidden units' sums to stay busy.
# Zen 4's are half as wide.
_NAME = numba.config.CPU_NAME or binding.get_host_cpu_name()
UNITS_PER_PASS = 2 if HAS_AVX512 and _NAME != "znver4" else 1
