"""Its training script always restores a checkpoint, so this saves one with fresh weights."""

import synthetic
import tensorflow as tf
from model import yolov3
from utils.misc_utils import parse_anchors

SIDE = 96

paths = synthetic.images("tiny", 8, SIDE, SIDE)
rows = [f"{number} {path} {SIDE} {SIDE} 0 16 16 64 64" for number, path in enumerate(paths)]
for split in ("train", "val"):
    synthetic.lines(f"data/my_data/{split}.txt", rows)

for name, old, new in (
    ("batch_size", 6, 2),
    ("img_size", [416, 416], [SIDE, SIDE]),
    ("multi_scale_train", True, False),
    ("train_evaluation_step", 100, 2),
):
    synthetic.configure("args.py", f"{name} = {old}", f"{name} = {new}")

with tf.variable_scope("yolov3"):
    yolov3(80, parse_anchors("data/yolo_anchors.txt")).forward(tf.zeros([1, SIDE, SIDE, 3]))
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    tf.train.Saver().save(session, "data/darknet_weights/yolov3.ckpt")
