import numpy as np
import synthetic
from gpflux.architectures import Config, build_constant_input_dim_deep_gp

inputs = synthetic.random.randn(32, 2)
targets = np.sin(inputs[:, :1])

config = Config(num_inducing=5, inner_layer_qsqrt_factor=1e-3, likelihood_noise_variance=0.1)
model = build_constant_input_dim_deep_gp(inputs, num_layers=2, config=config).as_training_model()
model.compile("Adam")
model.fit((inputs, targets), epochs=2, verbose=2)
