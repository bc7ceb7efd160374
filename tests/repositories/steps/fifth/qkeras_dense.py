import synthetic
from qkeras import QActivation, QDense, quantized_bits
from tensorflow import keras

inputs = keras.layers.Input((6,))
hidden = QDense(8, kernel_quantizer=quantized_bits(4), bias_quantizer=quantized_bits(4))(inputs)
hidden = QActivation("quantized_relu(3)")(hidden)
scores = QDense(2, kernel_quantizer=quantized_bits(4), bias_quantizer=quantized_bits(4))(hidden)
model = keras.Model(inputs, keras.layers.Activation("softmax")(scores))
model.compile("adam", "sparse_categorical_crossentropy")

samples = synthetic.random.rand(16, 6).astype("float32")
model.fit(samples, synthetic.random.randint(0, 2, 16), batch_size=8)
