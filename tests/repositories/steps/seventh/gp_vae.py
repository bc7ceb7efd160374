import numpy as np
import synthetic

# Its PhysioNet setting fixes the hours and the measurements.
SHAPE = (8, 48, 35)

arrays = {}
for split in ("train", "val"):
    full = synthetic.random.normal(size=SHAPE).astype("float32")
    missing = (synthetic.random.rand(*SHAPE) < 0.2).astype("float32")
    arrays[f"x_{split}_full"] = full
    arrays[f"x_{split}_miss"] = full * (1 - missing)
    arrays[f"m_{split}_miss"] = arrays[f"m_{split}_artificial"] = missing
    arrays[f"y_{split}"] = np.arange(SHAPE[0]) % 2
np.savez("tiny.npz", **arrays)
