import json

import numpy as np
import synthetic
import tensorflow as tf

sizes = {"seq_length": 256, "seq_1hot": True, "pool_width": 8, "target_length": 32}
statistics = dict(sizes, num_targets=1, train_seqs=4, valid_seqs=4)
synthetic.lines("tiny/statistics.json", [json.dumps(statistics)])
synthetic.lines("tiny/targets.txt", ["index\tidentifier", "0\tnoise"])
for split in ("train", "valid"):
    path = synthetic.new_file(f"tiny/tfrecords/{split}-0.tfr")
    with tf.io.TFRecordWriter(str(path), "ZLIB") as writer:
        for _ in range(4):
            example = tf.train.Example()
            for name, array in (
                ("sequence", synthetic.random.randint(0, 4, 256).astype(np.uint8)),
                ("target", synthetic.random.rand(32).astype(np.float16)),
            ):
                example.features.feature[name].bytes_list.value.append(array.tobytes())
            writer.write(example.SerializeToString())

train = {"batch_size": 2, "loss": "poisson", "optimizer": "sgd", "learning_rate": 0.01}
model = {
    "seq_length": 256,
    "activation": "relu",
    "trunk": [{"name": "conv_block", "filters": 8, "kernel_size": 5, "pool_size": 8}],
    "head": {"name": "final", "units": 1, "activation": "softplus"},
}
synthetic.lines("tiny/params.json", [json.dumps({"train": train, "model": model})])
