"""Imports TensorFlow as `python -c` would, but without the folders that are named as arguments.

A failure leaves its traceback on standard error. On standard output, each line of the form
"envfix<TAB>FOLDER<TAB>FILE" then names a loaded file and the entry of sys.path that it came from,
the likeliest culprit first. "envfix<TAB>imported" means success.

doctor also examines Python 2.7, which has no annotations, so this has no functions. It imports only
os and sys, since any other module may be one of those that are shadowed.
"""

import os
import sys

sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) not in sys.argv[1:]]
del sys.argv[1:]
files = []
try:
    tensorflow = __import__("tensorflow")
    if not hasattr(tensorflow, "__version__"):
        place = getattr(tensorflow, "__file__", None) or list(tensorflow.__path__)[0]
        files.append(place)
        raise ImportError("the module tensorflow, from " + place + ", is empty or not TensorFlow")
except BaseException as error:
    sys.excepthook(*sys.exc_info())
    sys.stderr.flush()
    trace = sys.exc_info()[2]
    while trace:
        files.insert(0, trace.tb_frame.f_code.co_filename)
        trace = trace.tb_next
    files.insert(
        0, error.filename if isinstance(error, SyntaxError) else getattr(error, "path", "")
    )
    for name, module in list(sys.modules.items()):
        # An ordinary getattr would make a lazy module load itself.
        if "." not in name and isinstance(module, type(sys)):
            files.append(type(sys).__getattribute__(module, "__dict__").get("__file__"))
    entries = sorted(map(os.path.abspath, sys.path), key=len, reverse=True)
    for file in [os.path.abspath(f) for f in files if isinstance(f, str) and os.path.exists(f)]:
        for entry in [each for each in entries if file.startswith(os.path.join(each, ""))][:1]:
            line = "\t".join(["\nenvfix", os.path.realpath(entry), file]) + "\n"
            os.write(1, line if isinstance(line, bytes) else os.fsencode(line))
    os._exit(1)
os.write(1, b"\nenvfix\timported\n")
