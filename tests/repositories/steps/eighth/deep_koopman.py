import numpy as np
import synthetic

decay = np.exp(np.outer(np.arange(51) * 0.02, [-0.05, -1]))
# A batch takes 256 trajectories.
for split, count in (("train1", 300), ("val", 10)):
    states = synthetic.random.uniform(-0.5, 0.5, (count, 1, 2)) * decay
    path = f"data/DiscreteSpectrumExample_{split}_x.csv"
    np.savetxt(path, states.reshape(-1, 2), delimiter=",")
