"""Writes a small graph in the place and format of its DBLP data set."""

import numpy as np
import scipy.io
import synthetic

NODES = 100

arrays = {"label": np.eye(2)[np.arange(NODES) % 2], "features": synthetic.random.rand(NODES, 8)}
for name in ("APA", "APCPA", "APTPA"):
    links = synthetic.random.rand(NODES, NODES) < 0.05
    arrays[f"net_{name}"] = (links | links.T | np.eye(NODES, dtype=bool)).astype(float)
path = synthetic.new_file("dataset/DBLP4057_GAT_with_idx_tra200_val_800.mat")
scipy.io.savemat(str(path), arrays)
