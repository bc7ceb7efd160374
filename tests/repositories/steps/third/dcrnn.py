import numpy as np
import synthetic

for part in ("train", "val", "test"):
    x, y = synthetic.random.uniform(20, 70, (2, 4, 2, 207, 2))
    np.savez(str(synthetic.new_file(f"data/METR-LA/{part}.npz")), x=x, y=y)
for name, old in (("batch_size", 64), ("horizon", 12), ("seq_len", 12), ("rnn_units", 64)):
    synthetic.configure("data/model/dcrnn_la.yaml", f"{name}: {old}", f"{name}: 2")
