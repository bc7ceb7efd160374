import numpy as np
import synthetic

ROADS = 8
# The script splits exactly 44 days of readings, five minutes apart.
speeds = synthetic.random.uniform(20, 70, (44 * 288, ROADS))
metres = 500.0 * abs(np.subtract.outer(np.arange(ROADS), np.arange(ROADS)))
np.savetxt(f"dataset/PeMSD7_V_{ROADS}.csv", speeds, fmt="%.1f", delimiter=",")
np.savetxt(f"dataset/PeMSD7_W_{ROADS}.csv", metres, fmt="%.1f", delimiter=",")
