"""Times every command against a scripted model: `python -m benchmarks [WORKLOAD...]`. It measures no model's skill."""

import sys
import tempfile
from pathlib import Path

from benchmarks.workloads import ALL, DEFAULT
from skill_eval_inspect.sandboxes.docker import engine, images
from tests.support.scripted import ScriptedModel

named = {workload.__name__: workload for workload in ALL}
if not set(sys.argv[1:]) <= set(named):
    sys.exit(f"The workloads are {', '.join(named)}.")
images.Images(bool, print).build(images.default_layer())
print("| Work | Seconds | Peak MB | Model calls |\n|---|--:|--:|--:|")
for workload in [named[name] for name in sys.argv[1:]] or DEFAULT:
    with ScriptedModel(keep=False) as model, tempfile.TemporaryDirectory() as folder:
        (skill := Path(folder) / "signer").mkdir()
        for label, timing in workload(model, skill):
            print(f"| {label} | {timing.seconds:.2f} | {timing.megabytes:.0f} | {timing.calls} |", flush=True)
    if engine.leftovers():
        sys.exit(f"{workload.__name__} left a container behind.")
