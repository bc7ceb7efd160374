"""A relayed session does what a plain one does."""

import pytest


def test_every_type_of_tensor_passes_both_ways(tf1):
    def program(tf, np):
        numbers = np.arange(6).reshape(2, 3)
        kinds = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 bool complex64"
        values = [numbers.astype(kind) for kind in kinds.split()]
        values += [numbers.T, numbers[:, ::2], np.zeros((0, 3)), np.float32(2), np.arange(1e5)]
        values += [np.array(each, object) for each in (b"a\0b\0", [], [["x" * 99], ["\xe9"]])]
        holders = [tf.placeholder(tf.as_dtype(value.dtype)) for value in values]
        with tf.Session() as session:
            results = session.run(
                [tf.identity(each) for each in holders],
                {each: values[i] for i, each in enumerate(holders)},
            )
            results += session.run([tf.quantize_v2([1.0, 2.0], 0, 4, tf.qint8).output])
        assert all(each.flags.writeable for each in results if isinstance(each, np.ndarray))
        return [[type(each).__name__, str(np.asarray(each).dtype), each] for each in results]

    tf1.same(program)


def test_bfloat16_passes_both_ways(tf15):
    def program(tf, np):
        x = tf.placeholder(tf.bfloat16)
        result = tf.Session().run(x * x, {x: [1.5, 3]})
        return [str(result.dtype), result.astype(float)]

    assert tf15.same(program) == ["bfloat16", [2.25, 9]]


def test_handles_of_resources_and_of_tensors_pass_both_ways(tf15):
    def program(tf, np):
        from tensorflow.core.framework.resource_handle_pb2 import ResourceHandleProto

        variable = tf.Variable(3.0, use_resource=True, name="three")
        x = tf.placeholder(tf.float32)
        with tf.Session() as session:
            session.run(variable.initializer)
            kept = session.run(tf.get_session_handle(variable * 2))
            fetched = ResourceHandleProto.FromString(session.run(variable.handle).tobytes())
            return [fetched.name, kept.eval(), session.run(-x, {x: kept})]

    assert tf15.same(program) == ["three", 6, -6]


def test_a_result_and_a_queued_batch_are_not_overwritten_by_later_steps(tf15):
    def program(tf, np):
        x = tf.placeholder(tf.float32, [100000])
        queue, variable = tf.FIFOQueue(9, tf.float32), tf.Variable(x, use_resource=True)
        put, take = queue.enqueue(x), queue.dequeue()
        with tf.Session() as session:
            session.run(variable.initializer, {x: np.full(100000, 7)})
            echoes = [
                session.run([tf.identity(x), put], {x: np.full(100000, i)})[0] for i in range(4)
            ]
            taken = [session.run(take) for _ in echoes]
            return [each.mean() for each in echoes + taken + [session.run(variable)]]

    assert tf15.same(program) == [0, 1, 2, 3, 0, 1, 2, 3, 7]


def test_a_partial_run_computes_each_node_once(tf1):
    def program(tf, np):
        a, b, calls = tf.placeholder(tf.float32), tf.placeholder(tf.float32), []
        first = tf.py_func(lambda x: calls.append(x) or x + x, [a], tf.float32)
        second = first * b
        with tf.Session() as session:
            handle = session.partial_run_setup([first, second], [a, b])
            value = session.partial_run(handle, first, {a: 1})
            return [value, session.partial_run(handle, second, {b: value}), len(calls)]

    assert tf1.same(program) == [2, 4, 1]


def test_options_and_metadata(tf1):
    def program(tf, np):
        x = tf.placeholder(tf.float32)
        y = tf.matmul(x, x, name="product")
        metadata = tf.RunMetadata()
        options = tf.RunOptions(trace_level="FULL_TRACE", output_partition_graphs=True)
        with tf.Session() as session:
            session.run(y, {x: [[2]]}, options, metadata)
            never = tf.FIFOQueue(1, tf.int32).dequeue()
            late = failure(session.run, never, options=tf.RunOptions(timeout_in_ms=50))
        timed = [
            node.node_name for each in metadata.step_stats.dev_stats for node in each.node_stats
        ]
        placed = {
            node.name: node.device for each in metadata.partition_graphs for node in each.node
        }
        return ["product" in timed, placed["product"][-5:], late[0]]

    assert tf1.same(program) == [True, "CPU:0", "DeadlineExceededError"]


def test_callables(tf1):
    def program(tf, np):
        count = tf.Variable(0)
        with tf.Session() as session:
            session.make_callable(count.initializer)()
            step = session.make_callable(count.assign_add(2))
            return [step(), step(), session.make_callable({"count": count})()]

    assert tf1.same(program) == [2, 4, {"count": 4}]


def test_connected_tensors_are_computed_once_for_each_call(tf15):
    def program(tf, np):
        from tensorflow.core.protobuf.config_pb2 import CallableOptions

        number = tf.data.Dataset.range(9).make_one_shot_iterator().get_next()
        x, step = tf.placeholder(tf.int64, []), tf.placeholder(tf.int64, [])
        total = tf.while_loop(lambda i, t: i < 3, lambda i, t: (i + 1, t + x), [0, step])[1]
        options = CallableOptions(feed=[step.name], fetch=[total.name, number.name])
        options.tensor_connection.add(from_tensor=number.name, to_tensor=x.name)
        with tf.Session() as session:
            call = session._make_callable_from_options(options)
            return [call(np.int64(100)) for _ in range(3)] + [session.run(total, {x: 1, step: 0})]

    assert tf15.same(program) == [[100, 0], [103, 1], [106, 2], 3]


def test_a_graph_may_grow_and_be_edited_after_a_run(tf1):
    def program(tf, np):
        from tensorflow.python.framework import function

        variable, other = tf.Variable(1.0), tf.constant(50.0)
        y = tf.negative(variable)
        with tf.Session() as session:
            session.run(variable.initializer)
            results = [session.run(y)]
            double = function.Defun(tf.float32, func_name="double")(lambda x: x * 2)
            results.append(session.run(tf.gradients(double(y), variable)))
        y.op._update_input(0, other)
        return results + [tf.Session().run(y)]

    assert tf1.same(program) == [-1, [-2], -50]


def test_a_target_may_lie_within_a_loop(tf15):
    def program(tf, np):
        count, steps = tf.Variable(0), []

        def body(i):
            steps.append(count.assign_add(i).op)
            return i + 1

        tf.while_loop(lambda i: i < 4, body, [0])
        with tf.Session() as session:
            session.run(count.initializer)
            tf.get_default_graph()._unfetchable_ops.clear()  # As in a graph that was imported.
            session.run(steps)
            return session.run(count)

    assert tf15.same(program) == 6


def test_files_follow_the_working_folder(tf1, tmp_path):
    def program(tf, np, folders):
        import os

        name = tf.placeholder(tf.string)
        read = tf.read_file(name)
        with tf.Session() as session:
            return [os.chdir(folder) or session.run(read, {name: "name"}) for folder in folders]

    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "name").write_text(name)
    assert tf1.same(program, [str(tmp_path / "one"), str(tmp_path / "two")]) == ["one", "two"]


def test_an_error_names_its_operation_and_where_that_was_made(tf1):
    def program(tf, np):
        x = tf.placeholder(tf.float32)

        def made_here():
            return tf.check_numerics(x, "not a number", name="check")

        try:
            tf.Session().run(made_here(), {x: np.nan})
        except tf.errors.InvalidArgumentError as error:
            return [error.op.name, "made_here" in str(error), error.message.split("\n")[0]]

    assert tf1.same(program) == ["check", True, "not a number : Tensor had NaN values"]


def test_python_functions_keep_their_arguments_and_their_errors(tf1):
    def program(tf, np):
        def fail(kind):
            raise {b"value": ValueError, b"key": KeyError, b"stop": StopIteration}[kind]("why")

        kind = tf.placeholder(tf.string)
        failing = tf.py_func(fail, [kind], [])
        types = tf.py_func(lambda *all: repr([type(x) for x in all]), [1, "a", ["b"]], tf.string)
        with tf.Session() as session:
            nested = tf.py_func(lambda: session.run(types), [], tf.string)
            errors = [
                failure(session.run, failing, {kind: each}) for each in ("value", "key", "stop")
            ]
            return [session.run(nested)] + [[name, "why" in text] for name, text in errors]

    _, *errors = tf1.same(program)
    assert [name for name, _ in errors][1:] == ["UnknownError", "OutOfRangeError"]


def test_an_eager_python_function_has_its_gradient(tf15):
    def program(tf, np):
        x = tf.constant(3.0)
        y = tf.py_function(lambda x: x * x, [x], tf.float32)
        return tf.Session().run([y, tf.gradients(y, x)[0]])

    assert tf15.same(program) == [9, 6]


def test_datasets_from_a_generator_and_queue_runners(tf1):
    def program(tf, np):
        dataset = tf.data.Dataset.from_generator(lambda: iter(range(5)), tf.int64)
        dataset = dataset.map(lambda x: tf.py_func(lambda x: x * x, [x], tf.int64), 3).prefetch(2)
        square = tf.reshape(dataset.make_one_shot_iterator().get_next(), [])
        batch = tf.train.batch([square], 2, allow_smaller_final_batch=True)
        batches = []
        with tf.train.MonitoredSession() as session:
            while not session.should_stop():
                batches.append(session.run(batch))
        return batches

    assert tf1.same(program) == [[0, 1], [4, 9], [16]]


def test_steps_that_block_hold_up_no_other(tf15):
    def program(tf, np):
        from concurrent.futures import ThreadPoolExecutor

        queue = tf.FIFOQueue(1, tf.int32, [[]])
        take, fill = queue.dequeue(), queue.enqueue_many([list(range(100))])
        with tf.Session() as session, ThreadPoolExecutor(101) as pool:
            takers = [pool.submit(session.run, take) for _ in range(101)]
            session.run(fill)
            while sum(each.done() for each in takers) < 100:
                pass
            session.close()
            errors = [type(each.exception()).__name__ for each in takers if each.exception()]
            return [sorted(each.result() for each in takers if not each.exception()), errors]

    assert tf15.same(program) == [list(range(100)), ["CancelledError"]]


def test_a_server_keeps_variables_until_they_are_reset(tf1):
    def program(tf, np):
        server = tf.train.Server.create_local_server()
        variable = tf.Variable(tf.py_func(lambda: 5, [], tf.int64), validate_shape=False)
        tf.Session(server.target).run(variable.initializer)
        kept = tf.Session(server.target).run(variable)
        tf.Session.reset(server.target)
        return [kept, failure(tf.Session(server.target).run, variable)[0]]

    assert tf1.same(program) == [5, "FailedPreconditionError"]


def test_what_a_graph_prints_comes_before_the_step_returns(tf15):
    def program(tf, np):
        import sys

        tf.Session().run([tf.Print(1, [4711]), tf.print(4712, output_stream=sys.stdout)])

    tf15.relayed(program)
    assert "[4711]" in tf15.relayed.errors
    assert "4712" in tf15.relayed.errors


@pytest.mark.slow
def test_a_tensor_and_a_graph_of_1_gb_pass(environment):
    def program(tf, np):
        value = np.arange(2**27, dtype=np.int64)
        x = tf.placeholder(tf.int64)
        return np.array_equal(tf.Session().run(x + tf.constant(value), {x: value}), 2 * value)

    with environment("1.15").start() as relayed:
        assert relayed(program)
