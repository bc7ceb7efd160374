"""What a user would run: a Keras CNN that learns, is saved as .h5, and is loaded again."""

import numpy
from tensorflow import keras

random = numpy.random.RandomState(0)
labels = random.randint(2, size=128)
images = (random.rand(128, 12, 12, 1) + labels.reshape(-1, 1, 1, 1) - 1).astype("float32")

model = keras.models.Sequential(
    [
        keras.layers.Conv2D(8, 3, activation="relu", input_shape=(12, 12, 1)),
        keras.layers.MaxPooling2D(),
        keras.layers.Flatten(),
        keras.layers.Dense(2, activation="softmax"),
    ]
)
model.compile("adam", "sparse_categorical_crossentropy")
losses = model.fit(images, labels, epochs=8, verbose=0).history["loss"]
assert losses[-1] < losses[0], losses

model.save("model.h5")
reloaded = keras.models.load_model("model.h5")
assert numpy.allclose(model.predict(images, verbose=0), reloaded.predict(images, verbose=0))
print("trained and reloaded")
