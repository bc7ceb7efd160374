"""Runs both of its stages, as main_vime.py does after downloading MNIST."""

import numpy as np
import synthetic
from vime_self import vime_self
from vime_semi import vime_semi

labelled, unlabelled, test = synthetic.random.rand(3, 40, 8)
labels = np.eye(2)[np.arange(40) % 2]

encoder = vime_self(unlabelled, p_m=0.3, alpha=2.0, parameters={"batch_size": 8, "epochs": 1})
saved = str(synthetic.new_file("save_model/encoder_model.h5"))
encoder.save(saved)
settings = {"hidden_dim": 8, "batch_size": 8, "iterations": 2}
vime_semi(labelled, labels, unlabelled, test, settings, p_m=0.3, K=3, beta=1.0, file_name=saved)
