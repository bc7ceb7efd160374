import json

import numpy as np
import synthetic

GRAPHS = 2
SIZE = 6
NODES = GRAPHS * SIZE

# Each graph is a chain.
links = [{"source": node - 1, "target": node} for node in range(NODES) if node % SIZE]

for fold in ("train", "valid"):
    synthetic.lines(f"data/ppi/{fold}_graph.json", [json.dumps({"links": links})])
    np.save(f"data/ppi/{fold}_feats.npy", synthetic.random.rand(NODES, 5))
    np.save(f"data/ppi/{fold}_labels.npy", synthetic.random.randint(0, 2, (NODES, 3)))
    np.save(f"data/ppi/{fold}_graph_id.npy", np.arange(NODES) // SIZE)
