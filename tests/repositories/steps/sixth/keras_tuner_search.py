import keras_tuner
import synthetic
from tensorflow import keras


def build(choices):
    hidden = keras.layers.Dense(choices.Choice("units", [4, 8]), activation="relu")
    model = keras.Sequential([hidden, keras.layers.Dense(1)])
    model.compile(optimizer="adam", loss="mse")
    return model


x = synthetic.random.rand(16, 3).astype("float32")
y = x.sum(axis=1, keepdims=True)
tuner = keras_tuner.RandomSearch(build, objective="val_loss", max_trials=2)
tuner.search(x, y, epochs=1, validation_data=(x, y), verbose=1)
