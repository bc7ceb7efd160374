"""An old Keras project, from its folder to a training step, with the real stack and index."""

import json
import re

import pytest
from support import real
from support.paths import ROOT

CARD = ["--gpu", "7.5"]
FILES = {
    "README.md": "Needs Keras 2.1.5.\n\nTested with TensorFlow 1.15.",
    "requirements.txt": "tensorflow>=1.3\nnumpy==1.13.3\n",
    "setup.py": "from setuptools import setup\nsetup(name='segmenter', packages=['segmenter'])",
    "segmenter/__init__.py": """
import numpy, yaml
from keras.layers import *
from keras.models import *

def step():
    image = Input((8, 8, 1))
    model = Model(input=image, output=Conv2D(1, 3, border_mode="same")(image))
    model.compile(yaml.load("sgd"), "mse")
    batch = numpy.ones((2, 8, 8, 1))
    return [model.train_on_batch(batch, batch * 9) for _ in range(2)]
""",
}
EXISTS = """
import functools, importlib, json, sys
def as_attribute(name):
    return functools.reduce(getattr, name.split(".")[1:], tf)
def exists(name):
    for attempt in (as_attribute, importlib.import_module):
        try:
            return attempt(name) is not None
        except (ImportError, AttributeError):
            pass
    return False
import tensorflow as tf
print(json.dumps([name for name in sys.argv[1:] if exists(name)]))
"""


@pytest.fixture
def run(user, install):
    for name, text in FILES.items():
        user.write(f"segmenter/{name}", text)
    real.gather("tf1.15", *CARD)
    user.env = real.own_pip_settings() | real.ON_CPU | {"ENVFIX_HOME": install.home}
    user.envfix("install", "segmenter", *CARD, "--mirror", real.MIRROR, "--no-verify")
    return lambda *words: user.envfix("run", "segmenter", "--", "python", *words, cwd="/").out


def test_it_trains_and_the_table_of_names_is_true_of_its_tensorflow(run):
    first, second = json.loads(run("-c", "import segmenter; print(segmenter.step())"))
    assert second < first

    expected = {}
    for rule in json.loads((ROOT / "matrices/projects.json").read_text())["code"]:
        if rule.get("in", "").split(".")[0] == "tensorflow":
            names = [f"{rule['in']}.{name}" for name in " ".join(rule["names"]).split()]
            is_absent = re.match(r"tensorflow(>=2|<1\.)", rule.get("needs", ""))
            for name in (each for each in names if "*" not in each):
                expected[name] = expected.get(name, True) and not is_absent
    found = json.loads(run("-c", EXISTS, *expected))
    assert {name for name, exists in expected.items() if exists != (name in found)} == set()


def test_an_old_matplotlib_draws_with_no_display(user, run):
    run("-m", "pip", "install", "matplotlib==2.2.3")
    draw = "from matplotlib import pyplot; pyplot.plot([1]); print(pyplot.get_backend())"
    assert run("-c", draw) == "agg\n"
    user.env["MPLBACKEND"] = "svg"
    assert run("-c", draw) == "svg\n"


def test_a_name_that_the_last_release_lacks_brings_an_earlier_one(user, install):
    name = "enqueue_in_queue_dataset"
    assert name not in (ROOT / "matrices/projects.json").read_text(), "only a try may find it"
    script = "import tensorflow as tf\ndef main(_):\n"
    script += f"    print(tf.contrib.training.{name}.__name__)\ntf.app.run()"
    user.write("tagger/train.py", script)
    for release in ("tf1.15", "tf1.11"):
        real.gather(release, *CARD)
    user.env = real.own_pip_settings() | real.ON_CPU | {"ENVFIX_HOME": install.home}
    command = ["install", "tagger", *CARD, "--mirror", real.MIRROR, "--no-verify", "--json"]
    result = user.envfix(*command)
    assert result.json["findings"] == [], result.err
    shown = user.envfix("run", "tagger", "--", "python", "tagger/train.py").out
    assert shown == f"{name}\n"
    assert user.envfix(*command).json["changed"] is False
