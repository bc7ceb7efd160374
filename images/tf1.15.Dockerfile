# tensorflow-gpu 1.15.5, Python 3.7, CUDA 10.0, cuDNN 7.6.5
# Written by envfix 0.1.0. Building it needs neither envfix nor an image from NVIDIA.
#
# With driver 410.48 or later, it suits cards of these compute capabilities:
#   3.5 3.7 (Kepler), 5.2 (Maxwell), 6.0 6.1 (Pascal), 7.0 (Volta), 7.5 (Turing)
#   5.0 (Maxwell), after compiling PTX on the first run
#
# By building it you accept these licences, which limit passing the image on:
#   NVIDIA CUDA Toolkit, https://docs.nvidia.com/cuda/eula/index.html
#   NVIDIA cuDNN, https://docs.nvidia.com/deeplearning/cudnn/sla/index.html
#
#   docker build --tag tf1.15 - < Dockerfile
#   docker run --rm --gpus all --volume "$PWD:/work" tf1.15 python train.py

# Any image with micromamba 2, and any with glibc 2.17 or later.
ARG BUILD_IMAGE=mambaorg/micromamba:latest
ARG BASE_IMAGE=debian:12-slim

FROM ${BUILD_IMAGE} AS build
USER root
# A conda-forge channel and a pip index, in place of the clients' own. Only this stage sees them.
ARG CONDA_MIRROR=""
ARG PYPI_MIRROR=""

# Commands for the steps below.
RUN set -e; \
    mkdir -p /opt/build /opt/runtime; \
    printf '%s\n' > /opt/build/clients.sh \
        '# shellcheck shell=sh' \
        'conda_create() {' \
        '    CONDA_OVERRIDE_CUDA=99 CONDA_PKGS_DIRS=/opt/build/cache micromamba create --yes \' \
        '        --no-deps --override-channels --channel "${CONDA_MIRROR:-conda-forge}" --prefix "$@"' \
        '    keep_licences "$1"' \
        '    rm -rf /opt/build/cache' \
        '}' \
        '' \
        'keep_licences() {' \
        '    find /opt/build/cache -path "*/info/index.json" | while read -r index; do' \
        '        folder=${index%/info/index.json} && package=${folder##*/}' \
        '        kept=$1/share/envfix/licences/${package%-*-*}' \
        '        [ -d "$folder/info/licenses" ] || continue' \
        '        mkdir -p "$kept"' \
        '        cp -r "$folder/info/licenses/." "$kept"' \
        '        chmod -R a+rX "$kept"' \
        '    done' \
        '}' \
        '' \
        'pip_install() {' \
        '    python=$1/bin/python && shift' \
        '    case ${PYPI_MIRROR-} in http://*)' \
        '        host=${PYPI_MIRROR#http://} && host=${host%%/*}' \
        '        set -- --trusted-host "${host##*@}" "$@" ;;' \
        '    esac' \
        '    "$python" -I -m pip install --no-cache-dir --disable-pip-version-check \' \
        '        --no-warn-script-location ${PYPI_MIRROR:+"--index-url=$PYPI_MIRROR"} "$@"' \
        '}'

# Python, and what else comes from conda-forge.
RUN set -e; \
    . /opt/build/clients.sh; \
    conda_create /opt/env \
        'ca-certificates==2026.10.18=hbd8a1cb_0[sha256=d65aa0c8990f34e1e86e6b505c8a149fea6cfbfcccef087a77c0bcb0b4fbe159]' \
        'libgomp==16.2.0=he0feb66_7[sha256=92a0bb350c7be6a4eedcb4e111c60aefd176018e6b1c009a6e025dbe9bbcd758]' \
        'libzlib==1.3.2=h25fd6f3_3[sha256=eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736]' \
        '_openmp_mutex==4.5=20_gnu[sha256=1dd3fffd892081df9726d7eb7e0dea6198962ba775bd88842135a4ddb4deb3c9]' \
        'zstd==1.5.7=hb78ec9c_7[sha256=47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60]' \
        'libgcc==16.2.0=ha9f2e26_7[sha256=e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea]' \
        'ld_impl_linux-64==2.46.1=default_hbd61a6d_103[sha256=901649b1edbe841fd4ee7e2d491a05184ed540eb01cdae506872f344babc1d28]' \
        'tk==8.6.13=noxft_h1df4ec4_4[sha256=a1a241d172c1ccab067ba245206dd048bc3c2d1b84504b53c9468e99adfc16a1]' \
        'openssl==3.6.5=h781a0a9_0[sha256=9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c]' \
        'ncurses==6.6=hdb14827_1[sha256=5d46557214ed184381dafe835b7c94a474a1c3b307a08a250b1ea4779b44ffb3]' \
        'libstdcxx==16.2.0=h934c35e_7[sha256=fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745]' \
        'libsqlite==3.53.4=h0737f62_103[sha256=66f4831f4ee3055f0ffe94e01901198cf3601e2c1b4f6b51d05c3f2d8557ce1d]' \
        'libnsl==2.0.1=hb9d3cd8_1[sha256=927fe72b054277cde6cb82597d0fcf6baf127dcbce2e0a9d8925a68f1265eef5]' \
        'liblzma==5.8.3=hb03c661_1[sha256=9787df8c22a59c9a70d3e5a10db9ad663485e75e9ccc3f09bd092cb7b95e0dab]' \
        'libgcc-ng==16.2.0=h69a702a_7[sha256=03b54d7008de080a17cc2174b0e4acd6d06e1c981b2eb19846f46d8f59966034]' \
        'libffi==3.4.6=h2dba641_1[sha256=764432d32db45466e87f10621db5b74363a9f847d2b8b1f9743746cd160f06ab]' \
        'readline==8.3=hd6e31c0_1[sha256=01b3fe073a66e321970d09e04b388708f8cbdca5cdfbfcb7c9eeb470ad10383d]' \
        'libstdcxx-ng==16.2.0=hdf11a46_7[sha256=337f481db36cc357884f05f404ccd1b3a7e0fc1ee48ec5c884e4281d213bc863]' \
        'xz-tools==5.8.3=hb03c661_1[sha256=c74fa3eddd3ea648456517948f85068d8a07acad7752fd83c7e95b6cebb7114a]' \
        'xz-gpl-tools==5.8.3=ha02ee65_1[sha256=ed6dbec5e4f0f71e7ac629b90dc4c9fba38d194cc88eab891c29e461b408977a]' \
        'liblzma-devel==5.8.3=hb03c661_1[sha256=adef6e8b60afb684110b06b5310977c6836e1c923ce3ec199f45c0f000b42f20]' \
        'sqlite==3.53.4=h6e79ffa_103[sha256=05bceb597865c001ba1082779bcd3ad6764d732aaba76bb0a2f465ed1809ef66]' \
        'xz==5.8.3=ha02ee65_1[sha256=547b2392d8f7b76efd4a0970946f6da2a1136ad5fe3dc936af81e02eb7181076]' \
        'python==3.7.12=hf930737_100_cpython[sha256=7d8980562258f240e0f296afe46948eed9ab5034dfafec0079df08f51d27d45d]' \
        'wheel==0.42.0=pyhd8ed1ab_0[sha256=80be0ccc815ce22f80c141013302839b0ed938a2edb50b846cf48d8a8c1cfa01]' \
        'setuptools==69.0.3=pyhd8ed1ab_0[sha256=0fe2a0473ad03dac6c7f5c42ef36a8e90673c88a0350dfefdea4b08d43803db2]' \
        'pip==24.0=pyhd8ed1ab_0[sha256=b7c1c5d8f13e8cb491c4bd1d0d1896a4cf80fc47de01059ad77509112b664a4a]' \
        'gast==0.2.2=py_0[sha256=b445f69cdbe665ef7821e84a686175263972a4761284f316348bc1bf77ed4e1b]' \
        'termcolor==1.1.0=pyhd8ed1ab_3[sha256=3fb90b405a557c03cf02d77684ee305f21f27f9ff127ae9f099c1c29e8e975be]'

# CUDA and cuDNN stay apart from the rest, so that images with the same ones share a layer.
RUN set -e; \
    . /opt/build/clients.sh; \
    conda_create /opt/runtime/conda \
        'cudatoolkit==10.0.130=h9ed11e1_13[sha256=41054e22c845e1e9380db9cad7645c5dca7b447a39baa22452b257b8f92d01f2]' \
        'cudnn==7.6.5.32=ha8d7eb6_1[sha256=aec503490ed154b7f25864e1067e79c95ec64257c2a6b8b3d982c3a2d26c7d83]'; \
    mv /opt/runtime/conda/conda-meta/*.json /opt/env/conda-meta; \
    rm -rf /opt/runtime/conda/conda-meta /opt/runtime/conda/.messages.txt; \
    cp -rsf /opt/runtime/conda/. /opt/env

# TensorFlow and its dependencies.
RUN set -e; \
    . /opt/build/clients.sh; \
    printf '%s\n' > /opt/build/wheels.txt \
        'absl-py==2.1.0 --hash=sha256:526a04eadab8b4ee719ce68f204172ead1027549089702d99b9059f129ff1308' \
        'astor==0.8.1 --hash=sha256:070a54e890cefb5b3739d19f30f5a5ec840ffc9c50ffa7d23cc9fc1a38ebbfc5' \
        'google-pasta==0.2.0 --hash=sha256:b32482794a366b5366a32c92a9a9201b107821889935a02b3e51f6b432ea84ed' \
        'grpcio==1.62.3 --hash=sha256:c118cfc80e2402a5595be36e9245ffd9b0e146f426cc40bdf60015bf183f8373' \
        'h5py==2.10.0 --hash=sha256:f0e25bb91e7a02efccb50aba6591d3fe2c725479e34769802fcdd4076abfa917' \
        'importlib-metadata==6.7.0 --hash=sha256:cb52082e659e97afc5dac71e79de97d8681de3aa07ff18578330904a9d18e5b5' \
        'keras-applications==1.0.8 --hash=sha256:df4323692b8c1174af821bf906f1e442e63fa7589bf0f1230a0b6bdc5a810c95' \
        'keras-preprocessing==1.1.2 --hash=sha256:7b82029b130ff61cc99b55f3bd27427df4838576838c5b2f65940e4fcec99a7b' \
        'markdown==3.4.4 --hash=sha256:a4c1b65c0957b4bd9e7d86ddc7b3c9868fb9670660f6f99f6d1bca8954d5a941' \
        'markupsafe==2.1.5 --hash=sha256:a549b9c31bec33820e885335b451286e2969a2d9e24879f83fe904a5ce59d70a' \
        'numpy==1.18.5 --hash=sha256:b39321f1a74d1f9183bf1638a745b4fd6fe80efbb1f6b32b932a588b4bc7695f' \
        'opt-einsum==3.3.0 --hash=sha256:2455e59e3947d3c275477df7f5205b30635e266fe6dc300e3d9f9646bfcea147' \
        'protobuf==3.20.3 --hash=sha256:74480f79a023f90dc6e18febbf7b8bac7508420f2006fabd512013c0c238f454' \
        'six==1.17.0 --hash=sha256:4721f391ed90541fddacab5acf947aa0d3dc7d27b2e1e8eda2be8970586c3274' \
        'tensorboard==1.15.0 --hash=sha256:4cad2c65f6011e51609b463014c014fd7c6ddd9c1263af1d4f18dd97ed88c2bc' \
        'tensorflow-estimator==1.15.1 --hash=sha256:8853bfb7c3c96fbdc80b3d66c37a10af6ccbcd235dc87474764270c02a0f86b9' \
        'tensorflow-gpu==1.15.5 --hash=sha256:d0f9afbdc4d3d66870e626462733ac0ea92757b0c2c92279305d13b12a2f84e8' \
        'typing-extensions==4.7.1 --hash=sha256:440d5dd3af93b060174bf433bccd69b0babc3b15b1a8dca43789fd7f61514b36' \
        'werkzeug==2.2.3 --hash=sha256:56433961bc1f12533306c624f3be5e744389ac61d722175d543e1751285da612' \
        'wrapt==1.16.0 --hash=sha256:a86373cf37cd7764f2201b76496aba58a52e76dedfaa698ef9e9688bfd9e41cf' \
        'zipp==3.15.0 --hash=sha256:48904fc76a60e542af151aded95726c1a5c34ed43ab4134b597665c86d7ad556'; \
    pip_install /opt/env --no-deps -r /opt/build/wheels.txt

# XLA wants its tools laid out as in a toolkit.
RUN set -e; \
    mkdir -p /opt/env/nvvm/libdevice; \
    ln -sf /opt/env/lib/libdevice.10.bc /opt/env/nvvm/libdevice/libdevice.10.bc

# The settings that `envfix install` gives an environment.
RUN set -e; \
    cd /opt/env; \
    mkdir -p etc/envfix; \
    mkdir -p lib/python3.7/site-packages/tensorflow-1.15.5.dist-info; \
    mkdir -p conda-meta; \
    mkdir -p lib/python3.7/site-packages; \
    printf '%s\n' > etc/envfix/environment.json \
        '{"format":1,"prefix":"/opt/env","tensorflow":{"distribution":"tensorflow-gpu","version":"1.15.5"},"build":"pypi","python":"3.7","engine":null,"cuda":"10.0","cudnn":"7.6.5","cuda_from":null,"cudnn_from":null,"keras":"2","written_for":null}'; \
    printf '%s\n' > etc/envfix/constraints.txt \
        '# pip obeys these in this environment. Edit a line to allow another version.' \
        tensorflow==1.15.5 \
        tensorflow-gpu==1.15.5 \
        'tensorflow-cpu<0  # it would overwrite the GPU build' \
        'numpy<1.19' \
        'protobuf<3.21' \
        'h5py<3' \
        gast==0.2.2 \
        'keras<=2.2.4' \
        'tensorboard<1.16' \
        'tensorflow-estimator<1.16' \
        'setuptools<81'; \
    printf '%s\n' > pip.conf \
        '[install]' \
        'constraint = file:///opt/env/etc/envfix/constraints.txt'; \
    printf '%s\n' > lib/python3.7/site-packages/tensorflow-1.15.5.dist-info/METADATA \
        'Metadata-Version: 2.1' \
        'Name: tensorflow' \
        'Version: 1.15.5' \
        'Summary: Stands for tensorflow-gpu, so that pip does not overwrite it' \
        'Requires-Dist: tensorflow-gpu==1.15.5'; \
    printf '%s\n' > lib/python3.7/site-packages/tensorflow-1.15.5.dist-info/INSTALLER \
        envfix; \
    printf '%s\n' > lib/python3.7/site-packages/tensorflow-1.15.5.dist-info/RECORD \
        tensorflow-1.15.5.dist-info/METADATA,sha256=z3APy1Xe9ll91a0C1s_RoxztuMLCdxoOMTDtYby-rCI,163 \
        tensorflow-1.15.5.dist-info/INSTALLER,sha256=Blh1Yhyib2MZKvUIIwwQPuqlX8NUYDsQnCIYBxw-hrs,7 \
        tensorflow-1.15.5.dist-info/RECORD,,; \
    printf '%s\n' > conda-meta/history \
        '==> 1970-01-01 00:00:00 <==' \
        '# cmd: envfix install' \
        '# update specs: ['\''ca-certificates'\'', '\''libgomp'\'', '\''libzlib'\'', '\''_openmp_mutex'\'', '\''zstd'\'', '\''libgcc'\'', '\''ld_impl_linux-64'\'', '\''tk'\'', '\''openssl'\'', '\''ncurses'\'', '\''libstdcxx'\'', '\''libsqlite'\'', '\''libnsl'\'', '\''liblzma'\'', '\''libgcc-ng'\'', '\''libffi'\'', '\''readline'\'', '\''libstdcxx-ng'\'', '\''xz-tools'\'', '\''xz-gpl-tools'\'', '\''liblzma-devel'\'', '\''sqlite'\'', '\''xz'\'', '\''python'\'', '\''wheel'\'', '\''setuptools'\'', '\''pip'\'', '\''cudatoolkit'\'', '\''cudnn'\'', '\''gast'\'', '\''termcolor'\'']'; \
    printf '%s\n' > conda-meta/pinned \
        'python ==3.7.12' \
        'cudatoolkit ==10.0.130' \
        'cudnn ==7.6.5.32'; \
    printf '%s\n' > pyvenv.cfg \
        'include-system-site-packages = false'; \
    printf '%s\n' > lib/python3.7/site-packages/_envfix.cfg \
        'format 1' \
        '# Take GPU memory as it is needed, not all of it at the start.' \
        'set TF_FORCE_GPU_ALLOW_GROWTH=true' \
        '# Room for kernels compiled from PTX, so that only the first run waits.' \
        'set CUDA_CACHE_MAXSIZE=2147483648' \
        '# Where XLA finds nvvm/libdevice and bin/ptxas.' \
        'xla ../../..' \
        'preload ../../libcudart.so.10.0' \
        'preload ../../libnvrtc.so.10.0' \
        'preload ../../libcublas.so.10.0' \
        'preload ../../libcufft.so.10.0' \
        'preload ../../libcurand.so.10.0' \
        'preload ../../libcusparse.so.10.0' \
        'preload ../../libcusolver.so.10.0' \
        'preload ../../libcudnn.so.7'; \
    printf '%s\n' > lib/python3.7/site-packages/_envfix.py \
        '"""Applies envfix'\''s settings, however this environment'\''s Python is started.' \
        '' \
        'envfix.pth imports this module at start-up. The settings are in _envfix.cfg, beside it.' \
        '' \
        'This file must stay ASCII and find every path from __file__: anything else crashes Python 3.6 under' \
        'the C locale. It must also stay cheap, so it imports only what site.py already has.' \
        '"""' \
        '' \
        'import os' \
        'import sys' \
        '' \
        'TYPE_CHECKING = False' \
        'if TYPE_CHECKING:' \
        '    from importlib.machinery import ModuleSpec' \
        '    from typing import Any, Callable' \
        '' \
        '_HERE = os.path.dirname(os.path.abspath(__file__))' \
        '' \
        '' \
        'def _put_on_path(folder: str) -> None:' \
        '    search_path = os.environ.get("PATH", os.defpath).split(os.pathsep)' \
        '    if os.path.normcase(folder) not in map(os.path.normcase, search_path):' \
        '        os.environ["PATH"] = os.pathsep.join([folder, *search_path])' \
        '' \
        '' \
        'def _activate_for_kernel() -> None:' \
        '    """Jupyter'\''s entry names the folders, so that `!pip` in a notebook is this environment'\''s."""' \
        '    folders = os.environ.pop("ENVFIX_KERNEL_PATH", "")' \
        '    if folders:' \
        '        os.environ["PATH"] = folders + os.pathsep + os.environ.get("PATH", os.defpath)' \
        '' \
        '' \
        'def _offer_dlls(folder: str) -> None:' \
        '    """Windows searches PATH for a DLL. From Python 3.8, it does not for what a module imports."""' \
        '    if os.path.isdir(folder):' \
        '        _put_on_path(folder)' \
        '        getattr(os, "add_dll_directory", str)(folder)' \
        '' \
        '' \
        'def _activate_conda() -> None:' \
        '    """An IDE starts python.exe with none of the folders that hold conda'\''s DLLs on PATH."""' \
        '    if os.path.isdir(os.path.join(sys.prefix, "conda-meta")):' \
        '        for folder in ("Scripts", "Library/bin", "Library/usr/bin", "Library/mingw-w64/bin", "."):' \
        '            _offer_dlls(os.path.normpath(os.path.join(sys.prefix, folder)))' \
        '' \
        '' \
        'def _offer_programs() -> None:' \
        '    """Such as ffmpeg. On Windows they come last, so that their DLLs never win."""' \
        '    programs = os.path.join(sys.prefix, "programs")' \
        '    if not os.path.isfile(os.path.join(programs, "etc/envfix/environment.json")):' \
        '        return' \
        '    if os.name == "nt":' \
        '        os.environ["PATH"] += os.pathsep + os.path.join(programs, "Library", "bin")' \
        '    else:' \
        '        _put_on_path(os.path.join(sys.prefix, "bin"))' \
        '' \
        '' \
        'def _isolate() -> None:' \
        '    import site' \
        '' \
        '    own = os.path.normcase(site.getusersitepackages())' \
        '    sys.path[:] = [path for path in sys.path if not os.path.normcase(path).startswith(own)]' \
        '' \
        '' \
        'def _search_last(folder: str) -> None:' \
        '    wanted = os.path.normcase(folder)' \
        '    sys.path.sort(key=lambda path: os.path.normcase(os.path.realpath(path)) == wanted)' \
        '' \
        '' \
        'class _Preloader:' \
        '    """Loads CUDA by absolute path just before TensorFlow, which later asks for it by name.' \
        '' \
        '    The loader answers with a library that it already has, whatever a search path would have' \
        '    found.' \
        '    """' \
        '' \
        '    def __init__(self) -> None:' \
        '        self.libraries: "list[str]" = []' \
        '' \
        '    def find_spec(self, name: str, path: object = None, target: object = None) -> None:' \
        '        if name in ("tensorflow", "tensorflow_core"):' \
        '            self._load()' \
        '' \
        '    def _load(self) -> None:' \
        '        import ctypes' \
        '' \
        '        libraries, self.libraries = self.libraries, []' \
        '        for library in libraries:' \
        '            if os.name == "nt":' \
        '                _offer_dlls(os.path.dirname(library))' \
        '            try:' \
        '                ctypes.CDLL(library)' \
        '            except OSError as error:' \
        '                print(f"envfix: cannot load {library}: {error}", file=sys.stderr)' \
        '' \
        '' \
        'class _Patcher:' \
        '    """Hands a module to each function of `patches_for(name)`, before its importer sees it."""' \
        '' \
        '    def __init__(self, patches_for: "Callable[[str], list[Callable[[Any], None]] | None]") -> None:' \
        '        self.patches_for = patches_for' \
        '        self.finding: "set[str]" = set()' \
        '' \
        '    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":' \
        '        patches = self.patches_for(name)' \
        '        if not patches or name in self.finding:' \
        '            return None' \
        '        self.finding.add(name)' \
        '        try:' \
        '            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))' \
        '            spec = next(filter(None, (f.find_spec(name, path, target) for f in finders)), None)' \
        '        finally:' \
        '            self.finding.remove(name)' \
        '        loader: "Any" = spec and spec.loader' \
        '        if hasattr(loader, "exec_module"):' \
        '            execute = loader.exec_module' \
        '' \
        '            def execute_and_patch(module: "Any") -> None:' \
        '                execute(module)' \
        '                module = sys.modules.get(module.__name__, module)' \
        '                if module.__name__ == name:  # Not an alias, nor another module of this loader.' \
        '                    for patch in patches:' \
        '                        patch(module)' \
        '' \
        '            loader.exec_module = execute_and_patch' \
        '        return spec' \
        '' \
        '' \
        'def _keep_meaning(is_keras_2: bool, written_for: str) -> None:' \
        '    """The modules for this are installed only where a setting calls for them."""' \
        '    if is_keras_2:' \
        '        finder = __import__("_envfix_keras2").Finder(honours_lr=not written_for)' \
        '        sys.meta_path[:0] = [_Patcher(finder.patches_for), finder]' \
        '    if written_for:' \
        '        changes = __import__("_envfix_written_for").Changes(written_for)' \
        '        sys.meta_path.insert(0, _Patcher(changes.patches_for))' \
        '' \
        '' \
        'def _relay_sessions(engine_python: str) -> None:' \
        '    if os.environ.get("ENVFIX_RELAY") != "off":' \
        '        relay = __import__("_envfix_relay").Relay(engine_python)' \
        '        sys.meta_path.insert(0, _Patcher(relay.patches_for))' \
        '' \
        '' \
        'def _draw_without_display(matplotlib: "Any") -> None:' \
        '    """From version 3, matplotlib does this itself. Before it, the first figure ends the program."""' \
        '    if matplotlib.__version__[:2] in ("1.", "2.") and not os.environ.get("MPLBACKEND"):' \
        '        matplotlib.rcParams["backend"] = "agg"' \
        '' \
        '' \
        'def _restart_in_utf8() -> None:' \
        '    """Under the C locale, Python 3.6 and 3.7 cannot decode a path such as a Chinese one, and' \
        '    TensorFlow crashes when it is imported from there. Nothing of the user'\''s has run yet."""' \
        '    import locale' \
        '' \
        '    variable = "LC_ALL" if os.environ.get("LC_ALL") else "LC_CTYPE"' \
        '    is_embedded = not os.path.samefile("/proc/self/exe", sys.executable)' \
        '    if is_embedded or "ENVFIX_RESTARTED" in os.environ:' \
        '        return' \
        '    for name in ("C.UTF-8", "en_US.UTF-8", "zh_CN.UTF-8"):' \
        '        try:' \
        '            locale.setlocale(locale.LC_CTYPE, name)' \
        '        except locale.Error:' \
        '            continue' \
        '        with open("/proc/self/cmdline", "rb") as command:' \
        '            arguments = command.read().split(b"\0")[:-1]' \
        '        os.environ.update({variable: name, "ENVFIX_RESTARTED": "1"})' \
        '        os.execv(sys.executable, arguments)' \
        '' \
        '' \
        'def _point_xla_at(folder: str) -> None:' \
        '    """XLA takes libdevice from the folder in its flag, and ptxas from there or from PATH."""' \
        '    flags = os.environ.get("XLA_FLAGS", "")' \
        '    if "--xla_gpu_cuda_data_dir" not in flags:' \
        '        quoted = f'\''"{folder}"'\'' if " " in folder else folder' \
        '        os.environ["XLA_FLAGS"] = f"{flags} --xla_gpu_cuda_data_dir={quoted}".strip()' \
        '    programs = os.path.join(folder, "bin")' \
        '    if any(os.path.exists(os.path.join(programs, name)) for name in ("ptxas", "ptxas.exe")):' \
        '        _put_on_path(programs)' \
        '' \
        '' \
        'def _apply() -> None:' \
        '    if any("\udc80" <= character <= "\udcff" for character in _HERE):' \
        '        _restart_in_utf8()' \
        '    os.environ.pop("ENVFIX_RESTARTED", None)' \
        '    _activate_for_kernel()' \
        '    if os.name == "nt":' \
        '        _activate_conda()' \
        '    _offer_programs()' \
        '    preloader = _Preloader()' \
        '    is_keras_2, written_for = False, ""' \
        '    with open(os.path.join(_HERE, "_envfix.cfg"), "rb") as settings:' \
        '        for line in settings:' \
        '            action, _, subject = os.fsdecode(line).strip().partition(" ")' \
        '            path = os.path.normpath(os.path.join(_HERE, subject))' \
        '            if action == "set":' \
        '                name, _, value = subject.partition("=")' \
        '                os.environ.setdefault(name, value)' \
        '            elif action == "preload":' \
        '                preloader.libraries.append(path)' \
        '            elif action == "xla":' \
        '                _point_xla_at(path)' \
        '            elif action == "isolate":' \
        '                _isolate()' \
        '            elif action == "last":' \
        '                _search_last(path)' \
        '            elif action == "keras":' \
        '                is_keras_2 = subject == "2"' \
        '            elif action == "written-for":' \
        '                written_for = subject' \
        '            elif action == "relay":' \
        '                _relay_sessions(path)' \
        '    sys.meta_path.insert(0, preloader)' \
        '    _keep_meaning(is_keras_2, written_for)' \
        '    if os.name != "nt" and sys.version_info < (3, 9) and not os.environ.get("DISPLAY"):' \
        '        patches: "dict[str, list[Callable[[Any], None]]]" = {"matplotlib": [_draw_without_display]}' \
        '        sys.meta_path.insert(0, _Patcher(patches.get))' \
        '' \
        '' \
        '_apply()'; \
    printf '%s\n' > lib/python3.7/site-packages/envfix.pth \
        'import _envfix'

# conda's records name the mirror, and may hold its credentials. The runtime's times would keep
# its layer from being shared.
RUN set -e; \
    printf '%s\n' > /opt/build/scrub.py \
        'import json' \
        'import sys' \
        'from pathlib import Path' \
        '' \
        'for path in map(Path, sys.argv[1:]):' \
        '    record = json.loads(path.read_bytes())' \
        '    for key in ("url", "base_url", "extracted_package_dir", "package_tarball_full_path", "link"):' \
        '        record.pop(key, None)' \
        '    path.write_text(json.dumps(dict(record, channel="conda-forge"), indent=1))'; \
    /opt/env/bin/python -I /opt/build/scrub.py /opt/env/conda-meta/*.json; \
    find /opt/runtime -exec touch --no-dereference --date=2000-01-01T00:00:00Z {} +

FROM ${BASE_IMAGE}
RUN mkdir -p /home/user /work && chown 1000:1000 /home/user /work \
    && { getent passwd 1000 || echo user:x:1000:1000::/home/user:/bin/sh >> /etc/passwd; } \
    && { getent group 1000 || echo user:x:1000: >> /etc/group; }
COPY --from=build /opt/runtime /opt/runtime
COPY --from=build --chown=1000:1000 /opt/env /opt/env
ENV PATH=/opt/env/bin:$PATH \
    CONDA_PREFIX=/opt/env \
    HOME=/home/user \
    LANG=C.UTF-8 \
    NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    NVIDIA_REQUIRE_CUDA="cuda>=10.0"
LABEL org.opencontainers.image.title="tf1.15" \
      org.opencontainers.image.description="tensorflow-gpu 1.15.5, Python 3.7, CUDA 10.0, cuDNN 7.6.5" \
      org.opencontainers.image.version="1.15.5"
USER 1000:1000
WORKDIR /work
CMD ["python"]
