import ctypes
import importlib
import json
import signal
import sys

PR_SET_PDEATHSIG = 1

ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
tf = importlib.import_module("tensorflow")
for line in sys.stdin:
    name, *arguments = json.loads(line)
    try:
        reply = [getattr(tf, name)(*arguments), None]
    except tf.UnknownError as error:
        reply = [None, str(error)]
    print(json.dumps(reply), flush=True)
