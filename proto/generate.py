"""Writes the Python stubs of the protocol. With --check, fails if the committed ones are out of date."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROTO = Path(__file__).resolve().parent
SDK = PROTO.parent / "clients" / "python"


def generate(out: Path) -> None:
    sources = sorted(PROTO.glob("madang/v1/*.proto"))
    services = [source for source in sources if "\nservice " in source.read_text(encoding="utf-8")]
    plugins = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for files, outputs in (
        (sources, [f"--python_out={out}", f"--mypy_out=quiet:{out}"]),
        (services, [f"--grpc_python_out={out}", f"--mypy_grpc_out=quiet:{out}"]),
    ):
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}", *outputs, *map(str, files)]
        subprocess.run(protoc, check=True, env=plugins)


def stubs(root: Path) -> dict[str, bytes]:
    # The type hints are left out: they change with every release of mypy-protobuf.
    return {path.name: path.read_bytes() for path in root.glob("madang/v1/*_pb2*.py")}


if __name__ == "__main__":
    if "--check" not in sys.argv:
        generate(SDK)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            generate(Path(scratch))
            if stubs(Path(scratch)) != stubs(SDK):
                sys.exit("The stubs are out of date: run python proto/generate.py")
