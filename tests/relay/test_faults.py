"""Ctrl-C, forks, and the death of either side."""

import os
import signal
from pathlib import Path

import pytest
from support.relay import children
from support.user import wait_until


@pytest.fixture
def relayed(environment):
    with environment("1.15").start() as interpreter:
        yield interpreter


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def start_engine(tf, np):
    return tf.Session().run(tf.constant(1))


def engine_of(interpreter):
    interpreter(start_engine)
    (engine,) = children(interpreter.process.pid)
    return engine


def test_the_engine_starts_at_the_first_need_with_the_programs_variables(relayed):
    def build(tf, np):
        import os

        tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=[1])]).compile("sgd", "mse")
        is_built_with_cuda = tf.test.is_built_with_cuda()
        os.environ["CUDA_VISIBLE_DEVICES"] = "3"
        return is_built_with_cuda

    assert relayed(build)
    assert not children(relayed.process.pid)
    variables = Path(f"/proc/{engine_of(relayed)}/environ").read_text().split("\0")
    assert "CUDA_VISIBLE_DEVICES=3" in variables
    assert relayed.errors.count("engine finds no GPU") == 1


def test_neither_side_opens_a_port(relayed):
    engine = engine_of(relayed)
    local = {
        f"socket:[{line.split()[6]}]" for line in Path("/proc/net/unix").read_text().splitlines()
    }
    for pid in (relayed.process.pid, engine):
        opened = {os.readlink(each) for each in Path(f"/proc/{pid}/fd").iterdir()}
        sockets = {each for each in opened if each.startswith("socket:")}
        assert sockets
        assert sockets <= local


@pytest.mark.parametrize("kind", ["queue", "loop", "python"])
def test_ctrl_c_interrupts_a_step_and_leaves_the_session_usable(environment, kind):
    def program(tf, np, kind):
        import threading

        queue, count = tf.FIFOQueue(1, tf.int32, [[]]), tf.Variable(0, use_resource=True)
        has_begun = tf.py_func(lambda: report("running"), [], [])
        with tf.control_dependencies([has_begun]):
            endless = {
                "queue": queue.dequeue,
                "loop": lambda: tf.while_loop(lambda i: i >= 0, lambda i: count.assign_add(1), [0]),
                "python": lambda: tf.py_func(threading.Event().wait, [], tf.bool),
            }[kind]()
        put, take, read = queue.enqueue(7), queue.dequeue(), count.read_value()
        session = tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=4))
        session.run(count.initializer)
        for _ in range(2):
            try:
                session.run(endless)
            except KeyboardInterrupt:
                session.run(put)
                report([session.run(take), session.run(read) == session.run(read)])

    # As a terminal does, this signals the program's whole group.
    with environment("1.15").start(start_new_session=True) as relayed:
        relayed.send(program, kind)
        for _ in range(2):
            assert relayed.receive() == "running"
            os.killpg(relayed.process.pid, signal.SIGINT)
            assert relayed.receive() == [7, True]


def test_a_signal_that_breaks_no_wait_still_interrupts(relayed):
    """So it is when the signal comes just before the wait, or when another thread takes it."""

    def program(tf, np):
        import _thread
        import threading
        import time

        def interrupt_and_block():
            time.sleep(0.3)
            _thread.interrupt_main()
            threading.Event().wait()

        try:
            tf.Session().run(tf.py_func(interrupt_and_block, [], []))
        except KeyboardInterrupt:
            return "interrupted"

    assert relayed(program) == "interrupted"


def test_ctrl_c_while_the_graph_is_being_sent_loses_nothing(relayed):
    def program(tf, np):
        import os
        import signal
        import time

        session, x = tf.Session(), tf.constant(1)
        ask = session._session._ask

        def ask_and_interrupt(*arguments):
            del session._session._ask
            ask(*arguments)
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.2)

        session._session._ask = ask_and_interrupt
        try:
            session.run(x)
        except KeyboardInterrupt:
            return session.run(x + 1)

    assert relayed(program) == 2


def test_a_signal_handler_sees_the_variables_between_steps(relayed):
    def program(tf, np):
        import os
        import signal
        import time

        first, second, seen = tf.Variable(0), tf.Variable(0), []

        def signal_now():
            os.kill(os.getpid(), signal.SIGUSR1)
            time.sleep(0.2)

        with tf.control_dependencies([first.assign_add(1)]):
            pause = tf.py_func(signal_now, [], [])
        with tf.control_dependencies([pause]):
            step = second.assign_add(tf.constant(1))
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            signal.signal(signal.SIGUSR1, lambda *_: seen.append(session.run([first, second])))
            session.run(step)
        return seen

    assert relayed(program) == [[1, 1]]


@pytest.mark.parametrize(
    ("death", "reason"), [(signal.SIGKILL, "out of memory"), (signal.SIGSEGV, "by SIGSEGV")]
)
def test_when_the_engine_dies_every_step_says_why(relayed, death, reason):
    def program(tf, np):
        import os
        import time
        from concurrent.futures import ThreadPoolExecutor

        session = tf.Session()
        with tf.control_dependencies([tf.py_func(lambda: report("running"), [], [])]):
            never = tf.FIFOQueue(1, tf.int32).dequeue()
        loader = os.fork()
        if not loader:
            time.sleep(600)
        errors = [ThreadPoolExecutor().submit(failure, session.run, never).result()]
        errors.append(failure(session.run, never))
        os.kill(loader, 9)
        os.waitpid(loader, 0)
        session.close()
        return errors

    engine = engine_of(relayed)
    relayed.send(program)
    assert relayed.receive() == "running"
    os.kill(engine, death)
    for name, message in relayed.receive():
        assert name == "InternalError"
        assert message.startswith("The relay's engine was killed")
        assert reason in message
    assert engine_of(relayed) != engine


def test_an_engine_that_cannot_start_says_why(environment, tmp_path):
    def program(tf, np, python):
        import _envfix_relay.front.patches as patches

        patches.engine_python = python
        return failure(tf.Session)[1]

    broken = tmp_path / "python"
    broken.write_text("#!/bin/sh\necho 'ImportError: no good' >&2; exit 1\n")
    broken.chmod(0o755)
    with environment("1.15").start() as relayed:
        assert "cannot start: [Errno 2]" in relayed(program, str(tmp_path / "absent"))
        assert "status 1. Its last output was:\n  ImportError" in relayed(program, str(broken))


def test_the_engine_goes_with_a_killed_program_whose_loader_lives_on(relayed):
    def program(tf, np):
        import os
        import time

        loader = os.fork()
        if not loader:
            time.sleep(600)
        report(loader)
        tf.Session().run(tf.while_loop(lambda i: True, lambda i: i + 1, [0]))

    engine = engine_of(relayed)
    loader = relayed(program)
    relayed.process.kill()
    try:
        wait_until(lambda: not is_running(engine))
    finally:
        os.kill(loader, signal.SIGKILL)


def test_the_engine_has_gone_when_the_program_ends_and_that_is_quiet(relayed):
    def program(tf, np):
        import builtins

        tf.train.batch([tf.py_func(lambda: 1, [], tf.int64)], 2, 4, shapes=[[]])
        builtins.session = tf.Session()
        tf.train.start_queue_runners(builtins.session)

    engine = engine_of(relayed)
    relayed(program)
    relayed.process.stdin.close()
    relayed.process.stdin = None
    assert relayed.process.wait() == 0
    assert not Path(f"/proc/{engine}").exists()
    assert "Traceback" not in relayed.errors


def test_the_engine_outlives_the_thread_that_first_needed_it(relayed):
    def program(tf, np):
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor() as pool:
            session = pool.submit(tf.Session, graph=tf.get_default_graph()).result()
        return [session.run(tf.constant(i)) for i in range(20)]

    assert relayed(program) == list(range(20))


def test_a_forked_process_has_its_own_engine_and_leaves_its_parents_alone(relayed):
    def program(tf, np):
        import multiprocessing

        variable = tf.Variable(5)
        session, results = tf.Session(), multiprocessing.Queue()
        session.run(variable.initializer)

        def child():
            results.put(failure(session.run, variable)[1])
            session.close()
            results.put(tf.Session().run(tf.py_func(lambda: 5, [], tf.int64)))

        multiprocessing.Process(target=child).start()
        return [results.get(), results.get(), session.run(variable)]

    refusal, own, parents = relayed(program)
    assert "before this process was forked" in refusal
    assert own == parents == 5


def test_keras_trains_from_forked_loaders(relayed):
    def program(tf, np):
        class Batches(tf.keras.utils.Sequence):
            def __len__(self):
                return 8

            def __getitem__(self, index):
                x = np.random.RandomState(index).rand(32, 1000)
                return x, x[:, :1]

        model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=[1000])])
        model.compile(tf.keras.optimizers.SGD(0.001), "mse")
        history = model.fit_generator(Batches(), epochs=3, workers=2, use_multiprocessing=True)
        return history.history["loss"]

    losses = relayed(program)
    assert losses[-1] < losses[0]


def test_sessions_and_large_steps_leak_nothing(relayed):
    def program(tf, np):
        x = tf.placeholder(tf.float32)
        y = tf.py_func(lambda x: -x, [x], tf.float32) + tf.Variable(tf.ones([10_000_000]))[0]
        for size in range(100_000, 2_000_000, 100_000):
            with tf.Session() as session:
                session.run(tf.global_variables_initializer())
                session.run(y, {x: np.ones(size)})

    def use(pid):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        return [len(os.listdir(f"/proc/{pid}/{each}")) for each in ("fd", "task")], pages * 4096

    both = [relayed.process.pid, engine_of(relayed)]
    relayed(program)
    before = [use(pid) for pid in both]
    relayed(program)
    for pid, (counts, memory) in zip(both, before, strict=True):
        assert use(pid)[0] == pytest.approx(counts, abs=4)
        assert use(pid)[1] < memory + 200e6  # The variables come to 760 MB.


def test_eager_execution_is_refused_unless_the_cpu_is_asked_for(environment):
    program = "import tensorflow as tf; tf.enable_eager_execution(); print(tf.add(1, 2).numpy())"
    tf15 = environment("1.15")
    refusal = tf15.user.run(tf15.python, "-c", program, env={"CUDA_VISIBLE_DEVICES": 0}, status=1)
    assert "cannot put eager execution on the GPU" in refusal.err
    result = tf15.user.run(tf15.python, "-c", program, env={"CUDA_VISIBLE_DEVICES": -1})
    assert result.out == "3\n"
    assert "envfix: eager execution runs on the CPU" in result.err
