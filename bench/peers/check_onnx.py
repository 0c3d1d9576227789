"""Check ONNX files against the format's own tools.

    check_onnx.py MOOT MODEL...

Each file must pass onnx.checker, and `MOOT run` must agree with ONNX Runtime on it.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

TOLERANCE = 1e-4  # absolute up to 1, relative above
BATCHES = (1, 5)


def largest_difference(moot: str, model: str, batch: int) -> float:
    session = onnxruntime.InferenceSession(model)
    random = np.random.default_rng(batch)
    inputs = {
        info.name: random.random([d if isinstance(d, int) else batch for d in info.shape], dtype=np.float32)
        for info in session.get_inputs()
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [moot, "run", model, "--out", name]
        for i, (key, value) in enumerate(inputs.items()):
            np.save(folder / f"input{i}.npy", value)
            command += ["--input", f"{key}={folder}/input{i}.npy"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        gaps = []
        for i, want in enumerate(session.run(None, inputs)):
            got = np.load(folder / f"{i}.npy")
            if got.shape != want.shape:
                raise ValueError(f"output {i} has shape {got.shape}, not {want.shape}")
            gaps.append(np.max(np.abs(got - want) / np.maximum(1, np.abs(want))))
    return float(np.max(gaps))


def main() -> int:
    moot, *models = sys.argv[1:]
    agreed = []
    for model in models:
        onnx.checker.check_model(model, full_check=True)
        gap = float(np.max([largest_difference(moot, model, batch) for batch in BATCHES]))
        print(f"{model}: valid; largest difference from ONNX Runtime {gap:.1e}")
        agreed.append(gap <= TOLERANCE)
    return 0 if agreed and all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
