import pickle

import synthetic

for part, values in (
    ("train", synthetic.random.rand(200, 38)),
    ("test", synthetic.random.rand(200, 38)),
    ("test_label", synthetic.random.rand(200) < 0.1),
):
    path = synthetic.new_file(f"processed/machine-1-1_{part}.pkl")
    path.write_bytes(pickle.dumps(values.astype("float32")))
