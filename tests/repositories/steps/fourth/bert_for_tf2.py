import synthetic
from bert import BertModelLayer
from tensorflow import keras

encoder = BertModelLayer(
    vocab_size=20, num_layers=1, num_heads=2, hidden_size=16, intermediate_size=32
)
inputs = keras.layers.Input((6,), dtype="int32")
first_token = keras.layers.Lambda(lambda states: states[:, 0])(encoder(inputs))
model = keras.Model(inputs, keras.layers.Dense(2, activation="softmax")(first_token))
model.compile("adam", "sparse_categorical_crossentropy")

tokens = synthetic.random.randint(1, 20, (8, 6)).astype("int32")
model.fit(tokens, tokens[:, 0] % 2, batch_size=4)
