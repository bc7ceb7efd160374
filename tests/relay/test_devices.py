"""Whatever asks about devices sees the engine's."""

import copy
import shlex
from pathlib import Path

import pytest
from support.gpu import GTX_1080, RTX_5090, plug_in
from support.relay import Environment

STAND_IN = Path(__file__).with_name("engine_with_gpus.py")


@pytest.mark.parametrize("release", ["1.8", "1.12", "1.15"])
def test_the_engines_gpus_are_the_programs(environment, release, tmp_path):
    def program(tf, np, python):
        import _envfix_relay.front.patches as patches
        from tensorflow.python.client import device_lib
        from tensorflow.python.eager import context

        patches.engine_python = python
        conv = tf.keras.backend.conv2d(
            tf.zeros([1, 1, 2, 2]), tf.zeros([1, 1, 1, 1]), data_format="channels_first"
        )
        return {
            "local": [each.physical_device_desc for each in device_lib.list_local_devices()[1:]],
            "session": [each.device_type for each in tf.Session().list_devices()],
            "available": tf.test.is_gpu_available(),
            "name": tf.test.gpu_device_name(),
            "built with CUDA": tf.test.is_built_with_cuda(),
            "context": context.num_gpus(),
            "Keras convolves with": conv.op.get_attr("data_format"),
        }

    tf1, python = environment(release), tmp_path / "python"
    command = shlex.join(map(str, [tf1.engine_python, "-I", STAND_IN]))
    python.write_text(f'#!/bin/sh\nexec {command} "$2" "$3"\n')
    python.chmod(0o755)
    with tf1.start() as relayed:
        assert relayed(program, str(python)) == {
            "local": ["TF32: False"] * 2,
            "session": ["CPU", "GPU", "GPU"],
            "available": True,
            "name": "/device:GPU:0",
            "built with CUDA": True,
            "context": 2,
            "Keras convolves with": "NCHW",
        }


def test_the_script_chooses_among_the_drivers_cards_and_a_broken_one_is_no_cpu(environment):
    def program(tf, np):
        import os

        os.environ["CUDA_VISIBLE_DEVICES"] = "1,2"
        gpus = tf.config.experimental.list_physical_devices("GPU")
        return [len(gpus), failure(tf.Session)[0], failure(tf.test.is_gpu_available)[0]]

    tf15 = environment("1.15")
    user = copy.copy(tf15.user)
    user.env = dict(user.env)
    plug_in(user, GTX_1080, RTX_5090, RTX_5090, driver="580.65.06:13000")
    with Environment(user, tf15.prefix).start() as relayed:
        assert relayed(program) == [2, "InternalError", "InternalError"]


def test_the_configuration_and_the_placement_reach_the_engine(tf1):
    def program(tf, np):
        x = tf.placeholder(tf.float32)
        with tf.device("/cpu:1"):
            y = tf.negative(x, name="second")
        metadata, options = tf.RunMetadata(), tf.RunOptions(output_partition_graphs=True)
        tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})).run(y, {x: 1}, options, metadata)
        nodes = [node for graph in metadata.partition_graphs for node in graph.node]
        with tf.Graph().as_default(), tf.device("/gpu:0"):
            z = tf.constant(1.0) + 1
            soft = tf.Session(config=tf.ConfigProto(allow_soft_placement=True)).run(z)
            name, message = failure(tf.Session().run, z)
        device = next(node.device for node in nodes if node.name == "second")
        return [device[-5:], soft, name, message.startswith("Cannot assign a device")]

    assert tf1.same(program) == ["CPU:1", 2, "InvalidArgumentError", True]
