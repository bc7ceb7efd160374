"""Where the engine's rules differ from TensorFlow 1's, a program still gets TensorFlow 1's."""

import pytest


def test_a_map_does_not_run_ahead_of_the_program(tf1):
    def program(tf, np):
        import time

        calls = []

        def note(x):
            calls.append(x)
            return x

        dataset = tf.data.Dataset.range(9).map(lambda x: tf.py_func(note, [x], tf.int64))
        initializable = dataset.make_initializable_iterator()
        counts = []
        with tf.Session() as session:
            session.run(initializable.initializer)
            for iterator in (initializable, dataset.make_one_shot_iterator()):
                session.run(iterator.get_next())
                time.sleep(0.3)
                counts.append(len(calls))
        return counts

    assert tf1.same(program) == [1, 2]


def test_a_string_keeps_its_trailing_zeros(tf15):
    def program(tf, np):
        longer = tf.py_func(lambda text: text + b"\0", [b"a\0"], tf.string)
        return list(tf.Session().run(longer))

    assert tf15.same(program) == [ord("a"), 0, 0]


def test_an_axis_may_be_named_twice(tf1):
    def program(tf, np):
        x = tf.placeholder(tf.float32)
        value = np.arange(6, dtype="float32").reshape(2, 3)
        sums = [tf.reduce_sum(x, [1, -1]), tf.reduce_mean(value, [0, 0]), tf.reduce_max(x, [0, -1])]
        return tf.Session().run(sums, {x: value})

    assert tf1.same(program) == [[3, 12], [1.5, 2.5, 3.5], 5]


def test_a_sampler_takes_a_true_class_that_is_out_of_range(tf1):
    def program(tf, np):
        fixed = tf.nn.fixed_unigram_candidate_sampler(
            [[1], [7]], 1, 4, False, range_max=3, unigrams=[1, 2, 1], seed=5
        )
        uniform = tf.nn.uniform_candidate_sampler([[-1], [7]], 1, 4, False, range_max=4, seed=5)
        return tf.Session().run([fixed[1][0], uniform[1], fixed[0], uniform[0]])

    assert tf1.same(program)[:2] == [[2], [[1], [1]]]


def test_a_scalar_and_a_vector_of_one_are_not_the_same(tf1):
    def program(tf, np):
        scalar, vector = tf.placeholder(tf.int32), tf.placeholder(tf.int32)
        uses = {
            "sizes input must be 1-D": tf.reshape(7, vector),
            "dims must be a vector": tf.fill(vector, 7),
            "value must be a scalar": tf.fill([2], scalar),
            "limit must be a scalar": tf.range(0, scalar),
            "axis tensor should be a scalar": tf.concat([[[1]], [[2]]], scalar),
        }
        session, refusals = tf.Session(), []
        for complaint, tensor in uses.items():
            try:
                session.run(tensor, {scalar: [1], vector: 1})
            except tf.errors.InvalidArgumentError as error:
                refusals.append(error.message.startswith(complaint) and error.op is tensor.op)
        return [refusals, session.run(list(uses.values()), {scalar: 1, vector: [1]})]

    assert tf1.same(program)[0] == [True] * 5


def test_a_checked_operation_works_in_a_loop_and_in_a_branch(tf1):
    def program(tf, np):
        shape, flag = tf.placeholder(tf.int32), tf.placeholder(tf.bool)

        def body(x):
            return tf.reduce_sum(tf.cholesky(tf.reshape(x, shape)), [0, -1])

        looped = tf.map_fn(body, np.array([[4, 0, 0, 9], [1, 0, 0, 1]], "float32"))
        skipped = tf.cond(flag, lambda: body([-1.0] * 4), lambda: tf.constant(7.0))
        return tf.Session().run([looped, skipped], {shape: [2, 2], flag: False})

    assert tf1.same(program) == [[5, 2], 7]


def test_cholesky_refuses_a_matrix_that_is_not_positive_definite(tf1):
    def program(tf, np):
        x = tf.placeholder(tf.float32)
        session, factor = tf.Session(), tf.cholesky(x)
        passes_nan_on = np.isnan(session.run(factor, {x: [[np.nan]]})).all()
        try:
            return session.run(factor, {x: [[1, 2], [2, 1]]})
        except tf.errors.InvalidArgumentError as error:
            return [passes_nan_on, error.message.partition(".")[0], error.op.name]

    assert tf1.same(program) == [True, "Cholesky decomposition was not successful", "Cholesky"]


@pytest.mark.parametrize("is_resource", [False, True])
def test_the_zero_initializer_works_once(tf15, is_resource):
    def program(tf, np, is_resource):
        variable = tf.Variable([[1.0, 2.0]], use_resource=is_resource)
        session, zero = tf.Session(), tf.contrib.framework.zero_initializer(variable).op
        session.run(zero)
        zeros = session.run(variable)
        session.run(variable.assign([[3, 4]]))
        try:
            return session.run(zero)
        except tf.errors.InvalidArgumentError as error:
            return [zeros, error.message.splitlines()[0], session.run(variable)]

    assert tf15.same(program, is_resource) == [[[0, 0]], "input is already initialized", [[3, 4]]]


# Each is given `x`, which is fed [[1, 2]].
FAULTS = {
    "tf.concat([x, [[1.0]]], 0)": "Dimensions of inputs should match",
    "tf.Variable(1, use_resource=True).read_value()": "Error while reading resource variable",
    "tf.reduce_sum(x, tf.range(tf.rank(x)))[:]": "Index out of range using input dim 0",
    "tf.summary.scalar('name', x)": "tags and values not the same shape",
    "tf.scatter_nd([[0], [1]], x, [2, 2])": "Outer dimensions of indices and update must match",
    "tf.contrib.nn.nth_element(x, 2)": "Input must have at least n+1 columns",
    "tf.image.decode_jpeg('no image')": "Expected image (JPEG, PNG, or GIF), got unknown format",
    "tf.nn.conv2d(x[None, None], x[None, None], [2, 1, 1, 1], 'SAME')": "strides in the batch",
    "first(numbers.map(stop))": "Function invocation produced OutOfRangeError",
    "first(numbers.apply(group(lambda n: n, lambda n, each: each.batch(n), 1)))": "Batch size must",
}


@pytest.mark.parametrize("code", FAULTS)
def test_an_error_keeps_its_class_and_its_words(tf15, code):
    def program(tf, np, code, words):
        x = tf.placeholder(tf.float32)
        names = {
            "tf": tf,
            "x": x,
            "numbers": tf.compat.v2.data.Dataset.range(2),
            "first": lambda dataset: tf.data.make_one_shot_iterator(dataset).get_next(),
            "group": tf.data.experimental.group_by_window,
            "stop": lambda n: tf.py_func(lambda: next(iter([])), [], tf.int64),
        }
        try:
            return tf.Session().run(eval(code, names), {x: [[1, 2]]})
        except tf.errors.OpError as error:
            return [type(error).__name__, words in error.message]

    assert tf15.same(program, code, FAULTS[code])[1] is True


PIPELINES = {
    "1.4": ["numbers.take(1).apply(data.sloppy_interleave(lambda n: numbers, 1))"],
    "1.8": [
        "numbers.apply(data.map_and_batch(lambda n: n * 2, 2, num_parallel_batches=2))",
        "numbers.apply(data.sliding_window_batch(3, 2))",
        "numbers.apply(data.prefetch_to_device('/cpu:0'))",
    ],
    "1.10": [
        "data.CsvDataset(table, [[0], [0]])",
        "numbers.apply(data.map_and_batch(lambda n: n * 2, 2))",
        "numbers.apply(data.prefetch_to_device('/cpu:0'))",
    ],
    "1.12": [
        "numbers.apply(data.prefetch_to_device('/cpu:0'))",
        "numbers.apply(later.set_stats_aggregator(later.StatsAggregator()))",
    ],
}


@pytest.mark.parametrize("release", PIPELINES)
def test_the_datasets_of_older_releases_give_the_same_elements(environment, release, tmp_path):
    def program(tf, np, code, table):
        numbers = tf.data.Dataset.range(5)
        later = getattr(tf.data, "experimental", None)
        names = {"numbers": numbers, "data": tf.contrib.data, "later": later, "table": table}
        dataset = eval(code, names)
        iterator = dataset.make_initializable_iterator()
        session, element = tf.Session(), iterator.get_next()
        session.run(iterator.initializer)
        elements = []
        try:
            while True:
                elements.append(session.run(element))
        except tf.errors.OutOfRangeError:
            return elements

    table = tmp_path / "table.csv"
    table.write_text("1,2\n3,4\n")
    with environment(release).running() as running:
        for code in PIPELINES[release]:
            assert len(running.same(program, code, str(table))) >= 2, code
