import numpy as np
import synthetic

for name in ("voice", "noisy_voice"):
    decibels = synthetic.random.uniform(-80, 0, (10, 128, 128))
    np.save(synthetic.new_file(f"tiny/{name}_amp_db.npy"), decibels)
