"""Tests and benchmarks get what `madang` sets for itself, before gRPC and NumPy are imported."""

import os

os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # It crashes some of the services started as another user.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
