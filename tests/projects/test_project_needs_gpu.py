"""Code that cannot run without a GPU, installed on a machine that has none."""

import pytest

NAMED = """
with tf.device("/cpu:0"): pass
with tf.device("/gpu:0" if wanted else "/cpu:0"): pass
if wanted:
    with tf.device("/gpu:1"): pass
with tf.device("/gpu:%d" % index): tf.ConfigProto(allow_soft_placement=False)
"""
LAYOUT = """
def conv(x, data_format="NCHW"): tf.nn.conv2d(x, data_format=data_format)
tf.nn.conv2d(x, data_format="NCHW" if fast else "NHWC")
tf.nn.bias_add(x, data_format="NCHW")
tf.layers.conv2d(x, data_format="channels_first")
"""
CASES = {
    "named": (NAMED, ["a.py:6: tf.device('/gpu:%d')"]),
    "soft placement": (NAMED + "settings = {'allow_soft_placement': True}", []),
    "layout": (LAYOUT, ["a.py:5: data_format='channels_first'"]),
}


@pytest.mark.parametrize("case", CASES)
def test_only_code_that_always_needs_a_gpu_is_named(user, tiny, case):
    code, evidence = CASES[case]
    user.write("repo/a.py", f"import tensorflow as tf; tf.Session(){code}")
    sources = ["--matrices", tiny.matrices, "--offline", "--from", tiny.archives]
    findings = user.envfix("install", "./repo", *sources, "--no-verify", "--json").json["findings"]
    assert [each["evidence"] for each in findings if each["cause"] == "no-device"] == evidence
    assert all(
        e["fix"]["command"] == "envfix detect" for e in findings if e["cause"] == "no-device"
    )
