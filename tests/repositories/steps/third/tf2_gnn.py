"""A ring of proteins in the PPI data set's layout."""

import json

import numpy as np
import synthetic

COUNT = 20
links = [{"source": node, "target": (node + 1) % COUNT} for node in range(COUNT)]
for part in ("train", "valid"):
    synthetic.lines(f"tiny/{part}_graph.json", [json.dumps({"links": links})])
    np.save(f"tiny/{part}_feats.npy", synthetic.random.rand(COUNT, 50))
    np.save(f"tiny/{part}_labels.npy", synthetic.random.randint(0, 2, (COUNT, 121)))
    np.save(f"tiny/{part}_graph_id.npy", np.ones(COUNT, "int64"))
