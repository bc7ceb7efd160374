"""The model and the batches of trainer(), whose class weights do not suit three outputs."""

import h5py
import synthetic
from EQTransformer.core.EqT_utils import DataGenerator, cred2
from tensorflow import keras

SHAPE = (6000, 3)
names = [f"trace{number}_EV" for number in range(4)]
with h5py.File("tiny.hdf5", "w") as file:
    for name in names:
        trace = file.create_dataset(f"data/{name}", data=synthetic.random.randn(*SHAPE))
        trace.attrs["trace_category"] = "earthquake_local"
        trace.attrs["p_arrival_sample"] = 500
        trace.attrs["s_arrival_sample"] = 900
        trace.attrs["coda_end_sample"] = 2000
        trace.attrs["snr_db"] = [20.0, 20.0, 20.0]

build = cred2(nb_filters=[8] * 7, kernel_size=[3] * 7, cnn_blocks=1, BiLSTM_blocks=1)
model = build(keras.layers.Input(SHAPE, name="input"))
model.fit(DataGenerator(names, "tiny.hdf5", SHAPE[0], batch_size=2))
