import keras
import keras_lmu
import synthetic

STEPS = 8

inputs = keras.Input((STEPS, 1))
memory = keras_lmu.LMU(memory_d=1, order=4, theta=STEPS, hidden_cell=keras.layers.SimpleRNNCell(8))
model = keras.Model(inputs, keras.layers.Dense(1)(memory(inputs)))
model.compile(optimizer="adam", loss="mse")

sequences = synthetic.random.rand(16, STEPS, 1).astype("float32")
model.fit(sequences, sequences[:, 0], batch_size=8, epochs=2, verbose=2)
