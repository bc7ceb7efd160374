"""tools/trainval_net.py needs ImageNet weights, so this trains its network from random ones."""

import importlib
import sys

import numpy as np
import synthetic
import tensorflow as tf

sys.path.insert(0, "tools")  # as when a script there runs
importlib.import_module("_init_paths")
network = importlib.import_module("nets.mobilenet_v1").mobilenetv1()
loss = network.create_architecture("TRAIN", 2, tag="tiny", anchor_scales=(2, 4))["total_loss"]
update = tf.train.MomentumOptimizer(1e-4, 0.9).minimize(loss)
blobs = {
    "data": synthetic.pixels(160, 160)[None] / 255,
    "im_info": np.array([160, 160, 1]),
    "gt_boxes": np.array([[40, 40, 104, 104, 1]]),
}
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    print("total loss:", network.train_step(session, blobs, update)[-1])
