import numpy as np
import synthetic

names = [f"{number}.npz" for number in range(4)]
for name in names:
    # Two minutes of three channels. Training cuts its window from around the middle.
    waves = synthetic.random.randn(12000, 3).astype("float32")
    np.savez(str(synthetic.new_file(f"tiny/{name}")), data=waves, itp=6000, its=6300)
synthetic.lines("tiny.csv", ["fname,itp,its", *(f"{name},6000,6300" for name in names)])
