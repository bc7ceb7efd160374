import h5py
import synthetic

with h5py.File("tiny.hdf5", "w") as file:
    file["tracings"] = synthetic.random.randn(4, 4096, 12).astype("float32")
synthetic.lines("tiny.csv", ["RBBB,AF", "0,1", "1,0", "0,0", "1,1"])
