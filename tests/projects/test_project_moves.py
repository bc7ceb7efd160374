"""Projects that are pinned to a TensorFlow 2 which their card cannot run."""

import pytest

CAPABILITIES = ["6.1", "7.5", "8.6", "8.9", "9.0", "10.0", "12.0"]
RTX_5090 = ["--gpu", "RTX 5090", "--driver", "580.65"]
TF = "import tensorflow as tf\n"


def plan(user, pins, code=TF, options=RTX_5090, status=0, file="train.py"):
    user.write("repo/requirements.txt", "\n".join(pins.split()))
    user.write(f"repo/{file}", code)
    return user.envfix("plan", "./repo", "--json", *options, status=status).json


def minor_of(found):
    return found["tensorflow"]["version"].rpartition(".")[0]


def findings(found):
    return [(each["severity"], each["cause"], each["evidence"]) for each in found["findings"]]


@pytest.mark.parametrize("number", range(23))
def test_every_release_gets_a_stack_for_every_card(user, number):
    pinned = f"2.{number}"
    for card in CAPABILITIES:
        options = ["--gpu", card, "--driver", "580.65"]
        found = plan(user, f"tensorflow=={pinned}.*", options=options)
        assert found["verdict"] in ("native", "jit")
        assert found["keras"] == ("2" if number < 16 else "3")
        as_pinned = user.envfix("plan", pinned, *options, status=None).status == 0
        assert (minor_of(found) == pinned) == as_pinned
        assert found["written_for"] == (None if as_pinned or number == 22 else pinned)
        assert (f"moves from {pinned} to" in str(found["reasons"])) != as_pinned


@pytest.mark.parametrize("pinned", ["2.4.1", "2.15.0", "2.19.0"])
def test_a_moved_project_gets_the_oldest_python_and_numpy(user, pinned):
    found = plan(user, f"tensorflow=={pinned}")
    versions = {each["name"]: each["version"] for each in found["packages"]}
    assert (minor_of(found), found["python"], versions["numpy"]) == ("2.21", "3.10", "1.26.4")
    assert ("tf-keras" in versions) == (pinned != "2.19.0")


def test_its_packages_move_with_it(user):
    pins = """tensorflow==2.4.1 keras==2.4.3 tensorflow-probability==0.12.1 tensorflow-text==2.4.3
        tensorflow-io==0.17.0 tensorflow-hub==0.11.0 tensorflow-datasets==4.2.0 tensorboard==2.4.1
        tensorflow-addons==0.12.1 scipy==1.5.4 pillow scikit-learn tqdm==4.56.0"""
    found = plan(user, pins)
    locked = next(each for each in found["packages"] if each["name"] == "tensorboard")
    assert found["requirements"] == [
        "tensorflow-probability>=0.25",
        "tensorflow-text==2.21.*",
        "tensorflow-io>=0.37",
        "tensorflow-hub",
        "tensorflow-datasets",
        f"tensorboard=={locked['version']}",
        "tensorflow-addons>=0.23",
        "scipy~=1.10.0,<1.11",
        "pillow<10",
        "scikit-learn<1.2",
        "tqdm==4.56.0",
    ]
    assert "requirements.txt:2: keras==2.4.3 is left out" in str(found["reasons"])
    assert "tensorflow-text==2.4.3 moves with TensorFlow" in str(found["reasons"])


def test_they_move_on_a_short_way_too(user):
    pins = "tensorflow==2.1.0 tensorflow-addons==0.9.1 tensorflow-probability==0.9.0"
    found = plan(user, pins, options=["--gpu", "8.6"])
    assert found["requirements"][:2] == [
        "tensorflow-addons>=0.12,<0.15",
        "tensorflow-probability>=0.12,<0.13",
    ]


def test_they_move_down_too(user):
    found = plan(user, "tensorflow==2.22.1 tensorflow-text==2.22.0", options=["--gpu", "B200"])
    assert found["requirements"] == ["tensorflow-text==2.21.*"]


@pytest.mark.parametrize(
    ("code", "quote"),
    [
        (TF + "model = tf.estimator.Estimator(f)", "tf.estimator.Estimator"),
        ("import tensorflow_addons as tfa\ntfa.image.resampler(a, b)", "tfa.image.resampler"),
        ("import tensorflow_io as tfio\ntfio.audio.resample(a, 1, 2)", "tfio.audio.resample"),
    ],
)
def test_what_cannot_work_is_refused_before_any_download(user, code, quote):
    found = plan(user, "tensorflow==2.10.0", code, status=1)
    assert (found["verdict"], found["cause"]) == ("unsupported", "tf-too-new")
    assert findings(found) == [("error", "tf-too-new", f"train.py:2: {quote}")]
    refusal = user.envfix("install", "./repo", *RTX_5090, status=1).err
    assert f"train.py:2: {quote}" in refusal
    assert "--allow-unsupported" in refusal
    assert not user.data.exists()
    assert findings(plan(user, "tensorflow==2.10.0", code, ["--gpu", "8.6"])) == []


@pytest.mark.parametrize(
    ("file", "code", "options"),
    [
        ("train.py", "if flags.old:\n    tf.estimator.Estimator(f)", []),
        ("train.py", "try:\n    tf.estimator.Estimator(f)\nexcept AttributeError:\n    pass", []),
        ("tests/test_a.py", "\ntf.estimator.Estimator(f)", []),
        ("train.py", "\ntf.estimator.Estimator(f)", ["--tf", "2.21"]),
    ],
)
def test_a_use_that_may_never_run_is_a_warning(user, file, code, options):
    found = plan(user, "tensorflow==2.10.0", TF + code, RTX_5090 + options, file=file)
    assert (found["verdict"], found["written_for"]) == ("jit", "2.10")
    assert findings(found) == [("warning", "tf-too-new", f"{file}:3: tf.estimator.Estimator")]


def test_a_conditional_use_does_not_hide_a_later_one(user):
    code = TF + "if old:\n    tf.estimator.A()\ntf.estimator.B()"
    found = plan(user, "tensorflow==2.10.0", code, status=1)
    assert findings(found)[0] == ("error", "tf-too-new", "train.py:4: tf.estimator.B")


def test_what_keras_2_has_is_no_obstacle(user):
    code = TF + (
        "import tensorflow_addons as tfa\nfrom keras.utils import np_utils\n"
        "tfa.layers.InstanceNormalization(tf.compat.v1.layers.dense, tf.keras.optimizers.legacy)"
    )
    found = plan(user, "tensorflow==2.10.0", code)
    assert findings(found) == []
    assert all(each["met"] for each in found["project"]["evidence"] if each["kind"] == "code")


def test_code_with_no_pin_keeps_the_optimizers_that_it_was_written_for(user):
    found = plan(user, "tensorflow", TF + "tf.keras.optimizers.Adam(lr=0.1)")
    assert (minor_of(found), found["keras"], found["written_for"]) == ("2.21", "2", "2.10")


@pytest.mark.parametrize(
    ("pins", "code", "keras"),
    [
        ("", "", 3),
        ("", "import keras", 3),
        ("tf-keras", "", 2),
        ("tf-keras", "import keras", 3),
        ("tf-keras keras==3.9.0", "", 3),
        ("tf-keras keras==3.9.0", "os.environ['TF_USE_LEGACY_KERAS'] = '1'", 2),
        ("", "os.environ['TF_USE_LEGACY_KERAS'] = '0'", 3),
        ("", "model.fit_generator(batches)", 2),
        ("", "tf.keras.optimizers.Adam(lr=0.1)", 2),
        ("tf-keras", "from keras import ops", 3),
    ],
)
def test_pins_and_code_choose_the_keras(user, pins, code, keras):
    pins = f"tensorflow==2.19.0 {pins}"
    assert plan(user, pins, TF + code, ["--gpu", "8.6"])["keras"] == str(keras)
    assert plan(user, pins, TF + code)["keras"] == str(keras)
    other = str(5 - keras)
    assert plan(user, pins, TF + code, [*RTX_5090, "--keras", other])["keras"] == other


def test_the_commands_that_a_plan_suggests_keep_the_project(user):
    found = plan(user, "tensorflow==2.4.1", options=[*RTX_5090, "--tf", "2.4"], status=1)
    assert found["alternatives"] == ["envfix install ./repo --tf 2.21"]
    found = plan(user, "tensorflow==2.4.1", options=[*RTX_5090, "--platform", "win-64"], status=1)
    assert found["alternatives"][1:] == ["wsl --install", "envfix install ."]


def test_it_gets_the_scipy_that_its_tensorflow_used_to_bring(user):
    code = "from tensorflow.keras.preprocessing.image import ImageDataGenerator"
    assert plan(user, "tensorflow==2.2.0", code)["requirements"] == ["scipy>=1,<1.11"]
