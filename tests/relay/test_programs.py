"""Whole programs give the same numbers relayed as plain, and their files pass both ways."""

import subprocess
from pathlib import Path

import pytest
from support.relay import children

RELEASES = [f"1.{minor}" for minor in range(4, 16)]


@pytest.mark.parametrize("release", RELEASES)
def test_each_release_trains_through_the_engine(environment, release):
    def program(tf, np):
        images, labels = np.random.rand(8, 8, 8, 3), np.random.randint(4, size=8)
        x = tf.placeholder(tf.float32, images.shape)
        maps = tf.contrib.slim.conv2d(x, 4, 3)
        maps = tf.layers.batch_normalization(maps, training=True, fused=True)
        rows = tf.reshape(tf.layers.max_pooling2d(maps, 2, 2), [8, 4, 16])
        _, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(8), rows, dtype=tf.float32)
        loss = tf.losses.sparse_softmax_cross_entropy(labels, tf.layers.dense(state.h, 4))
        step = tf.train.AdamOptimizer(0.01).minimize(loss)
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            losses = [session.run([loss, step], {x: images})[0] for _ in range(5)]
        return [tf.__version__, *losses]

    with environment(release).running() as tf1:
        version, *losses = tf1.same(program)
        assert len(children(tf1.relayed.process.pid)) == 1
        assert not children(tf1.plain.process.pid)
    assert version.startswith(release + ".")
    assert losses[-1] < losses[0]


def test_keras_trains_from_arrays_and_from_a_dataset(tf15):
    def program(tf, np):
        layers = tf.keras.layers
        x, y = np.random.randint(9, size=(16, 5)), np.random.rand(16, 1)
        model = tf.keras.Sequential([layers.Embedding(9, 4), layers.LSTM(4), layers.Dense(1)])
        model.compile("adam", "mse")
        losses = model.fit(x, y, epochs=2, shuffle=False).history["loss"]
        dataset = tf.data.Dataset.from_tensor_slices((x, y)).batch(4).repeat()
        return losses + model.fit(dataset, epochs=2, steps_per_epoch=4).history["loss"]

    tf15.same(program)


def test_an_estimator_trains_evaluates_and_exports(tf1):
    def program(tf, np):
        import tempfile

        x = np.random.rand(32, 3).astype("float32")
        data = tf.estimator.inputs.numpy_input_fn({"x": x}, x.sum(1), 8, 5, shuffle=False)
        columns = [tf.feature_column.numeric_column("x", 3)]
        with tempfile.TemporaryDirectory() as folder:
            config = tf.estimator.RunConfig().replace(model_dir=folder, tf_random_seed=1)
            estimator = tf.estimator.DNNRegressor([4], columns, config=config)
            loss = estimator.train(data).evaluate(data)["average_loss"]
            holders = {"x": tf.placeholder(tf.float32, [None, 3])}
            receiver = tf.estimator.export.build_raw_serving_input_receiver_fn(holders)
            saved = estimator.export_savedmodel(folder, receiver)
            predict = tf.contrib.predictor.from_saved_model(saved, "predict")
            return [loss, predict({"x": x[:2]})["predictions"]]

    tf1.same(program)


@pytest.mark.parametrize(("writer", "reader"), [("relayed", "plain"), ("plain", "relayed")])
def test_checkpoints_and_h5_files_pass_both_ways(tf1, tmp_path, writer, reader):
    def program(tf, np, folder, writes):
        session = tf.Session()
        tf.keras.backend.set_session(session)
        table = tf.get_variable("table", [8, 2], partitioner=tf.fixed_size_partitioner(2))
        words = tf.Variable(["a", "b" * 50] if writes else ["", ""], name="words")
        saver = tf.train.Saver(sharded=True)
        model = tf.keras.models.Sequential([tf.keras.layers.Dense(2, input_shape=[3])])
        if writes:
            session.run(tf.global_variables_initializer())
            saver.save(session, folder + "/model")
            model.set_weights([each + 1 for each in model.get_weights()])
            model.save_weights(folder + "/model.h5")
        else:
            saver.restore(session, tf.train.latest_checkpoint(folder))
            model.load_weights(folder + "/model.h5")
        return [session.run([tf.identity(table), words]), model.get_weights()]

    written = getattr(tf1, writer)(program, str(tmp_path), True)
    assert getattr(tf1, reader)(program, str(tmp_path), False) == written


def build_operation(tf15, folder, *options):
    def flags(tf, np):
        return tf.sysconfig.get_compile_flags() + tf.sysconfig.get_link_flags()

    library = folder / "twice.so"
    source = Path(__file__).with_name("twice.cpp")
    command = ["g++", "-std=c++11", "-w", "-shared", "-fPIC", source, "-o", library]
    subprocess.run([*command, *tf15.plain(flags), *options], check=True)
    return str(library)


def test_a_projects_own_operations(tf15, tmp_path):
    def program(tf, np, path):
        library, x = tf.load_op_library(path), tf.placeholder(tf.float32)
        looped = tf.while_loop(lambda x: x < 20, library.twice, [x])
        on_gpu = library.twice_on_gpu(x)
        with tf.Session() as session:
            refusal = failure(session.run, on_gpu, {x: 1})
            return [session.run(looped, {x: 3}), *refusal]

    result, name, message = tf15.relayed(program, build_operation(tf15, tmp_path))
    assert result == 24
    assert tf15.relayed.errors.count("the engine has no Twice, so TensorFlow 1 runs it") == 1
    assert name == "UnimplementedError"
    assert "TwiceOnGpu has no CPU kernel" in message
    assert "custom CUDA operation" in message


def test_a_library_that_needs_cuda_is_explained(tf15, tmp_path):
    def program(tf, np, path):
        return failure(tf.load_op_library, path)[1]

    compile_nothing = ["g++", "-shared", "-x", "c++", "/dev/null", "-Wl,--no-as-needed", "-o"]
    runtime, library = tmp_path / "libcudart.so.10.0", tmp_path / "operation.so"
    subprocess.run([*compile_nothing, runtime], check=True)
    subprocess.run([*compile_nothing, library, f"-L{tmp_path}", f"-l:{runtime.name}"], check=True)
    assert "custom CUDA operation" in tf15.relayed(program, str(library))
    assert "custom CUDA operation" not in tf15.relayed(program, str(tmp_path / "gpu/absent.so"))
