import numpy as np
import synthetic

paths = [synthetic.new_file(f"tiny/{number}.npz") for number in range(3)]
for path in paths:
    np.savez(path, vol=synthetic.random.rand(32, 32))
synthetic.lines("tiny/list.txt", paths)
