"""The relay, with real TensorFlow 1 and real TensorFlow 2.10 for Windows.

Each start of a program or an engine takes long under Wine, so the tests share what they can.
"""

import json
import os
import shutil
import signal
import threading
import uuid
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import pytest
from support import real, wine
from support.relay import Environment
from support.user import wait_until
from support.wine import WindowsUser

CARD = ("--gpu", "RTX 3090")
# 1.15 has Python 3.7, and 1.12 has 3.6.
on_both_pythons = pytest.mark.parametrize("release", ["1.15", "1.12"])


@pytest.fixture(scope="module")
def user(tmp_path_factory, dead_end):
    user = WindowsUser(tmp_path_factory.mktemp("relay"), dead_end)
    for stack in ("tf1.15", "tf1.12"):
        real.gather(stack, *CARD, "--platform", "win-64")
        user.envfix("install", stack, *CARD, "--offline", "--mirror", real.MIRROR, "--no-verify")
    yield user
    shutil.rmtree(user.folder)


class WindowsEnvironment(Environment):
    def __init__(self, user, release):
        super().__init__(user, user.prefix(f"tf{release}"))
        self.python = self.prefix / "python.exe"

    def start(self, env=None):
        """Under Wine, Python cannot start with a file of Linux's as its standard error."""
        reading, writing = os.pipe()
        mark = uuid.uuid4().hex
        with open(writing) as errors:
            interpreter = super().start({"MARK": mark} | (env or {}), stderr=errors)
        interpreter.mark = mark

        def copy_to_log():
            with open(reading, "rb", 0) as pipe, interpreter.log.open("wb", 0) as log:
                shutil.copyfileobj(pipe, log)

        threading.Thread(target=copy_to_log, daemon=True).start()
        return interpreter


@pytest.fixture(scope="module")
def tf15(user):
    with WindowsEnvironment(user, "1.15").running() as running:
        yield running


@pytest.fixture(scope="module")
def tf12(user):
    with WindowsEnvironment(user, "1.12").running() as running:
        yield running


@pytest.fixture
def tf1(request, release):
    return request.getfixturevalue("tf" + release.removeprefix("1."))


def processes(interpreter):
    """Linux's ids of its program and its engine, if they run. Wine hides their parents."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if interpreter.mark.encode() in (process / "environ").read_bytes():
                name = (process / "cmdline").read_text(errors="replace").partition("\0")[0]
                if name.endswith("python.exe"):
                    found["engine" if "\\engine\\" in name else "program"] = int(process.name)
    return found


@on_both_pythons
def test_the_engine_takes_no_file_and_no_dll_from_the_program(tf1, user, release):
    """It must come first, since a child can inherit only what is open when it starts."""

    def program(tf, np):
        import ctypes
        import os

        from _envfix_relay.front.process import engine

        # As HDF5 has a model open while Keras makes its first session.
        descriptor = ctypes.cdll.ucrtbase._open(b"model.h5", os.O_CREAT | os.O_RDWR, 0o600)
        process = ctypes.c_void_p(engine()._process._handle)
        os.close(descriptor)
        os.remove("model.h5")

        modules, size = (ctypes.c_void_p * 1000)(), ctypes.c_uint32()
        system, path = ctypes.windll.psapi, ctypes.create_unicode_buffer(1000)
        system.EnumProcessModules(process, modules, ctypes.sizeof(modules), ctypes.byref(size))
        return [
            system.GetModuleFileNameExW(process, ctypes.c_void_p(module), path, 1000) and path.value
            for module in filter(None, modules)
        ]

    loaded = [PureWindowsPath(path) for path in tf1.relayed(program)]
    assert {"python310.dll", "cudnn64_8.dll"} <= {path.name for path in loaded}
    allowed = [wine.native(user.prefix(f"tf{release}") / "engine"), "C:/windows"]
    assert [path for path in loaded if not any(map(path.is_relative_to, allowed))] == []


@on_both_pythons
def test_training_gives_the_same_losses_and_checkpoints_pass_both_ways(tf1, release):
    def build_and_train(tf, np, restore, save):
        images, labels = np.random.rand(16, 8, 8, 1), np.random.randint(3, size=16)
        x = tf.placeholder(tf.float32, images.shape)
        kernel, weights = [
            tf.Variable(np.random.randn(*shape) / 9, dtype=tf.float32)
            for shape in [(3, 3, 1, 4), (256, 3)]
        ]
        features = tf.nn.relu(tf.nn.conv2d(x, kernel, [1, 1, 1, 1], "SAME"))
        logits = tf.matmul(tf.reshape(features, [16, -1]), weights)
        loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
        step, saver = tf.train.AdamOptimizer(0.01).minimize(loss), tf.train.Saver()
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            if restore:
                saver.restore(session, restore)
            losses = [session.run([loss, step], {x: images})[0] for _ in range(10)]
            if save:
                saver.save(session, save)
        return losses

    losses = tf1.same(build_and_train, None, None)
    assert losses[-1] < losses[0]
    for maker, name in [(tf1.relayed, f"./relayed{release}"), (tf1.plain, f"./plain{release}")]:
        maker(build_and_train, None, name)
        assert tf1.same(build_and_train, name, None)[0] < losses[-1]


@on_both_pythons
def test_tensors_of_every_size_and_kind_pass_through_python(tf1):
    def program(tf, np):
        session, seen = tf.Session(), []
        x = tf.placeholder(tf.float32)
        y = tf.py_func(lambda x: -x, [x], tf.float32) * 2
        # More than a pipe holds, then shared memory, then more of that than is kept for reuse.
        for size in (0, 10_000, 5_000_000, 100_000, 60_000_000, 100_000):
            values = np.arange(size, dtype=np.float32)
            seen.append(np.array_equal(session.run(y, {x: values}), -2 * values))
        for kind in (np.int32, np.int64, np.uint8, np.float16, np.bool_):
            value = session.run(tf.py_func(kind, [tf.constant(1)], np.dtype(kind).name))
            seen.append([value, value.dtype.name])
        text = tf.placeholder(tf.string)
        return seen, session.run(text + "\r\n", {text: ["\u5f20", "\0" * 100]})

    assert tf1.same(program)[0][:6] == [True] * 6


@on_both_pythons
def test_threads_and_queue_runners_share_a_session(tf1):
    def program(tf, np):
        from concurrent.futures import ThreadPoolExecutor

        ones = tf.train.batch([tf.py_func(lambda: np.int64(1), [], tf.int64)], 2, 2, shapes=[[]])
        x = tf.placeholder(tf.int64)
        total = tf.reduce_sum(ones) + tf.reduce_max(x)
        with tf.train.MonitoredSession() as session, ThreadPoolExecutor(6) as pool:
            return list(pool.map(lambda i: session.run(total, {x: [i] * 20_000}), range(30)))

    assert tf1.same(program) == list(range(2, 32))


@on_both_pythons
def test_an_error_names_its_operation(tf1):
    def program(tf, np):
        x = tf.placeholder(tf.float32)
        product = tf.matmul(x, x, name="product")
        try:
            tf.Session().run(product, {x: np.ones([2, 3])})
        except tf.errors.InvalidArgumentError as error:
            return error.op.name, 'tf.matmul(x, x, name="product")' in str(error)

    assert tf1.same(program) == ["product", True]


@on_both_pythons
@pytest.mark.parametrize("sender", ["console", "jupyter"])
def test_ctrl_c_interrupts_a_step_and_leaves_the_session_usable(tf1, sender):
    def program(tf, np, sender):
        import _thread

        def begin():
            report("running")
            if sender == "jupyter":
                _thread.interrupt_main()

        queue, session = tf.FIFOQueue(1, tf.int32, [[]]), tf.Session()
        with tf.control_dependencies([tf.py_func(begin, [], [])]):
            endless = queue.dequeue()
        try:
            session.run(endless)
        except KeyboardInterrupt:
            session.run(queue.enqueue(7))
            return session.run(queue.dequeue())

    assert tf1.relayed(program, sender) == "running"
    if sender == "console":
        for process in processes(tf1.relayed).values():
            os.kill(process, signal.SIGINT)  # Wine turns it into CTRL_C_EVENT.
    assert tf1.relayed.receive() == 7


@on_both_pythons
def test_a_step_goes_on_if_the_programs_handler_takes_ctrl_c(tf1):
    def program(tf, np):
        import signal
        import threading
        import time

        def wait_for_handler():
            time.sleep(0.5)  # until the main thread waits
            report("running")
            return is_handled.wait()

        is_handled = threading.Event()
        usual = signal.signal(signal.SIGINT, lambda *_: is_handled.set())
        try:
            return tf.Session().run(tf.py_func(wait_for_handler, [], tf.bool))
        finally:
            signal.signal(signal.SIGINT, usual)

    assert tf1.relayed(program) == "running"
    os.kill(processes(tf1.relayed)["program"], signal.SIGINT)
    assert tf1.relayed.receive() is True


def test_memory_that_has_gone_with_its_sender_is_not_read_as_zeros(tf15):
    def program(tf, np):
        from _envfix_relay.wire import system

        ours, theirs = system.new_connections()
        system.send_new_memory(theirs, 4096).close()
        return failure(system.receive_memory, ours, 4096)[0]

    assert tf15.relayed(program) == "EOFError"


def test_when_the_engine_dies_its_steps_say_why_and_a_new_session_works(tf12):
    def program(tf, np):
        import os
        from concurrent.futures import ThreadPoolExecutor

        from _envfix_relay.front.process import engine

        session = tf.Session()
        kill = tf.py_func(lambda: os.kill(engine().pid, 9), [], [])
        with tf.control_dependencies([kill]):
            never = tf.FIFOQueue(1, tf.int32).dequeue()
        # Enough of them to use up the idle channels, and to open new ones.
        errors = [failure(session.run, never) for _ in range(30)]
        errors += [ThreadPoolExecutor().submit(failure, session.run, never).result()]
        return errors, tf.Session().run(tf.constant(7))

    errors, result = tf12.relayed(program)
    assert result == 7
    for name, message in errors:
        assert name == "InternalError"
        assert message.startswith("The relay's engine ended with status 9.")


def test_the_engine_goes_with_a_killed_program(tf15):
    """It must be the last to use that program."""

    def program(tf, np):
        with tf.control_dependencies([tf.py_func(lambda: report("running"), [], [])]):
            endless = tf.while_loop(lambda i: True, lambda i: i + 1, [0])
        tf.Session().run(endless)

    assert tf15.relayed(program) == "running"
    assert "engine" in processes(tf15.relayed)
    os.kill(processes(tf15.relayed)["program"], signal.SIGKILL)
    wait_until(lambda: not processes(tf15.relayed))


WITHOUT_STREAMS = """
import json, sys
import tensorflow as tf
result = int(tf.Session().run(tf.Print(tf.constant(6) * 7, ["for nobody"])))
with open("result.json", "w") as file:
    json.dump([sys.stdout, sys.stderr, result], file)
"""
# As Explorer starts it: with no console and no handles.
DETACH = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], creationflags=8))"


def test_a_program_needs_no_console_and_no_streams(user):
    prefix = user.prefix("tf1.12")
    script = user.write("windowed.pyw", WITHOUT_STREAMS)
    user.run(prefix / "python.exe", "-c", DETACH, prefix / "pythonw.exe", script)
    assert json.loads((user.home / "result.json").read_text()) == [None, None, 42]


def test_with_no_gpu_verify_trains_in_the_engine(user):
    report = user.envfix("verify", "tf1.15", "--json", status=3).json
    passed = [check for check in report["checks"] if check["status"] == "passed"]
    assert [check["run"] for check in passed] == ["first", "again"]
    assert "relayed to TensorFlow 2.10." in passed[0]["detail"]
    (cudnn,) = [path for path in passed[0]["libraries"] if path.endswith("cudnn64_8.dll")]
    assert PureWindowsPath(cudnn).is_relative_to(wine.native(user.prefix() / "engine"))


@on_both_pythons
def test_doctor_finds_only_that_there_is_no_driver(user, release):
    result = user.envfix("doctor", f"tf{release}", "--json").json
    assert result["engine"]["tensorflow"]["version"].startswith("2.10.")
    assert [finding["cause"] for finding in result["findings"]] == ["no-driver"]
