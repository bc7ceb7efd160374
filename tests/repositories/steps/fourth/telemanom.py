import numpy as np
import synthetic

for part in ("train", "test"):
    np.save(str(synthetic.new_file(f"data/{part}/A-1.npy")), synthetic.random.rand(100, 3))
for name in ("train", "predict"):
    synthetic.configure("config.yaml", f"{name}: False", f"{name}: True")
synthetic.configure("config.yaml", "l_s: 250", "l_s: 10")
