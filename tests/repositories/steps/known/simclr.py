"""run.py downloads its data set, so this gives its model and input functions one in memory."""

from types import SimpleNamespace

import data
import model
import numpy as np
import resnet
import run
import synthetic
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
tf.logging.set_verbosity(tf.logging.INFO)
run.FLAGS(
    "run.py --train_mode=pretrain --train_batch_size=4 --train_epochs=1 --image_size=32"
    " --resnet_depth=18 --use_blur=False --use_tpu=False --model_dir=tiny".split()
)
images = np.stack([synthetic.pixels(32, 32) for _ in range(8)])
builder = SimpleNamespace(
    info=SimpleNamespace(features={"label": SimpleNamespace(num_classes=2)}),
    as_dataset=lambda **_: tf.data.Dataset.from_tensor_slices((images, np.arange(8) % 2)),
)
network = resnet.resnet_v1(resnet_depth=18, width_multiplier=1, cifar_stem=True)
tpu = run.tf_estimator.tpu
estimator = tpu.TPUEstimator(
    model.build_model_fn(network, 2, len(images)),
    config=tpu.RunConfig(model_dir="tiny"),
    train_batch_size=4,
    use_tpu=False,
)
estimator.train(data.build_input_fn(builder, True), max_steps=1)
