import numpy as np
import synthetic
from bert4keras.backend import keras
from bert4keras.models import build_transformer_model
from bert4keras.optimizers import Adam

encoder = build_transformer_model(
    vocab_size=20,
    hidden_size=16,
    num_hidden_layers=1,
    num_attention_heads=2,
    intermediate_size=32,
    hidden_act="gelu",
)
first_token = keras.layers.Lambda(lambda states: states[:, 0])(encoder.output)
model = keras.models.Model(encoder.inputs, keras.layers.Dense(2, activation="softmax")(first_token))
model.compile(optimizer=Adam(1e-3), loss="sparse_categorical_crossentropy")

tokens = synthetic.random.randint(1, 20, (8, 6))
model.fit([tokens, np.zeros_like(tokens)], tokens[:, :1] % 2, batch_size=4)
