import synthetic
import tensorflow_lattice as tfl

features = [
    tfl.configs.FeatureConfig(
        name, monotonicity="increasing", pwl_calibration_input_keypoints=[0.0, 0.5, 1.0]
    )
    for name in ("size", "age")
]
config = tfl.configs.CalibratedLatticeConfig(features, output_initialization=[0.0, 1.0])
model = tfl.premade.CalibratedLattice(config)
model.compile("adam", "mse")

size, age = synthetic.random.rand(2, 16, 1).astype("float32")
model.fit([size, age], size * age, batch_size=8)
