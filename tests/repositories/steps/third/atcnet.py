"""One subject in the layout of BCI Competition IV-2a. The script has no options."""

import main_TrainValTest
import numpy as np
import scipy.io
import synthetic

TRIALS = 10
runs = np.empty((1, 1), object)
# The loader takes these fields by position.
runs[0, 0] = {
    "X": synthetic.random.randn(3000, 22),
    "trial": np.arange(TRIALS) * 100,
    "y": np.arange(TRIALS) % 4 + 1,
    "fs": 250,
    "classes": 4,
    "artifacts": np.zeros(TRIALS),
}
for part in "TE":
    path = synthetic.new_file(f"tiny/s1/A01{part}.mat")
    scipy.io.savemat(str(path), {"data": runs}, oned_as="column")

shape = {"n_sub": 1, "n_classes": 4, "n_channels": 22, "in_samples": 1125}
data = {"name": "BCI2a", "data_path": "tiny/", "isStandard": True, "LOSO": False, **shape}
steps = {"batch_size": 4, "epochs": 1, "n_train": 1, "lr": 0.001}
main_TrainValTest.train(data, {"model": "ATCNet", "from_logits": False, **steps}, "results")
