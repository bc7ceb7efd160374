import synthetic
from ncps.tf import LTC
from ncps.wirings import AutoNCP
from tensorflow import keras

model = keras.Sequential([keras.Input((None, 2)), LTC(AutoNCP(8, 1), return_sequences=True)])
model.compile("adam", "mse")

series = synthetic.random.rand(8, 10, 2).astype("float32")
model.fit(series, series.mean(axis=2, keepdims=True), batch_size=4)
