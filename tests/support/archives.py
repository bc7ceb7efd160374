"""Small conda packages and wheels, each returned as its entry in a lock."""

import hashlib
import io
import json
import tarfile
import zipfile
from dataclasses import dataclass

import zstandard

PLACEHOLDER = ("/placehold" * 26)[:255]


@dataclass
class Link:
    target: str


@dataclass
class Program:
    content: bytes


def bytes_of(content):
    content = content.content if isinstance(content, Program) else content
    return content.encode() if isinstance(content, str) else content


def make_tar(files, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as tar:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.mtime = 1_500_000_000
            member.mode = 0o755 if isinstance(content, Program) else 0o644
            if isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content.target
                tar.addfile(member)
            else:
                member.size = len(bytes_of(content))
                tar.addfile(member, io.BytesIO(bytes_of(content)))
    return buffer.getvalue()


def make_zip(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            member = zipfile.ZipInfo(path, (2019, 1, 1, 0, 0, 0))
            member.external_attr = (0o100755 if isinstance(content, Program) else 0o100644) << 16
            archive.writestr(member, bytes_of(content), method)
    return buffer.getvalue()


def publish(path, data, files, **entry):
    path.write_bytes(data)
    unpacked = sum(len(bytes_of(each)) for each in files.values() if not isinstance(each, Link))
    measured = {"size": len(data), "unpacked_size": unpacked}
    return entry | measured | {"file": path.name, "sha256": hashlib.sha256(data).hexdigest()}


def placeholder_mode(content):
    if isinstance(content, Link) or PLACEHOLDER.encode() not in bytes_of(content):
        return None
    return "binary" if b"\0" in bytes_of(content) else "text"


def describe_path(path, content):
    item = {"_path": path, "path_type": "softlink" if isinstance(content, Link) else "hardlink"}
    data = b"" if isinstance(content, Link) else bytes_of(content)
    item |= {"size_in_bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    if mode := placeholder_mode(content):
        item |= {"prefix_placeholder": PLACEHOLDER, "file_mode": mode}
    return item


def conda_package(folder, name, version, files, *, old_style=False, entry_points=None, **fields):
    """An old-style package is a .tar.bz2 with no paths.json. Entry points make it noarch."""
    record = {"name": name, "version": version, "build": "0", "build_number": 0, "depends": []}
    record |= {"subdir": "noarch", "noarch": "python"} if entry_points else {"subdir": "linux-64"}
    record |= fields
    info = {"info/index.json": json.dumps(record), "info/licenses/LICENSE": f"Terms of {name}\n"}
    if entry_points:
        noarch = {"type": "python", "entry_points": entry_points}
        info["info/link.json"] = json.dumps({"noarch": noarch, "package_metadata_version": 1})
    stem = f"{name}-{version}-{record['build']}"
    if old_style:
        modes = {path: placeholder_mode(content) for path, content in files.items()}
        info["info/files"] = "\n".join(files)
        info["info/has_prefix"] = "".join(f"{PLACEHOLDER} {m} {p}\n" for p, m in modes.items() if m)
        file, data = f"{stem}.tar.bz2", make_tar(info | files, "w:bz2")
    else:
        paths = [describe_path(*item) for item in files.items()]
        info["info/paths.json"] = json.dumps({"paths_version": 1, "paths": paths})
        members = {
            "metadata.json": '{"conda_pkg_format_version": 2}',
            f"pkg-{stem}.tar.zst": zstandard.compress(make_tar(files)),
            f"info-{stem}.tar.zst": zstandard.compress(make_tar(info)),
        }
        file, data = f"{stem}.conda", make_zip(members, zipfile.ZIP_STORED)
    return publish(folder / file, data, info | files, source="conda-forge", **record)


def wheel(folder, name, version, files, *, requires=(), entry_points=None):
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    info = {
        "METADATA": metadata + "".join(f"Requires-Dist: {each}\n" for each in requires),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    if entry_points:
        info["entry_points.txt"] = entry_points
    files = {f"{stem}.dist-info/{file}": content for file, content in info.items()} | files
    path = folder / f"{stem}-py3-none-any.whl"
    return publish(path, make_zip(files), files, name=name, version=version, source="pypi")
