"""Twenty nights in the layout that prepare_sleepedf.py writes."""

import numpy as np
import synthetic

for subject in range(20):
    # The batching code relies on nights of different lengths.
    epochs = 10 + subject % 10
    path = synthetic.new_file(f"data/sleepedf/sleep-cassette/eeg_fpz_cz/SC4{subject:02}1E0.npz")
    np.savez(str(path), x=synthetic.random.randn(epochs, 3000), y=np.arange(epochs) % 5, fs=100.0)
