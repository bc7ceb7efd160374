"""What the tests of a project's plan share."""

TF = "import tensorflow as tf\n"
T4 = ("--gpu", "7.5")
RTX_5090 = ("--gpu", "RTX 5090", "--driver", "580.65")


def write(user, files):
    for name, text in files.items():
        user.write(f"repo/{name}", text)


def plan(user, files, *options, machine=T4, folder="./repo", status=0):
    write(user, files)
    return user.envfix("plan", folder, "--json", *machine, *options, status=status).json


def project(pins="", code=""):
    return {"requirements.txt": "\n".join(pins.split()), "train.py": TF + code}


def stack(found):
    return f"{found['tensorflow']['version'].rpartition('.')[0]} {found['python']}"
