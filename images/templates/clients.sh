# shellcheck shell=sh
conda_create() {
    CONDA_OVERRIDE_CUDA=99 CONDA_PKGS_DIRS=/opt/build/cache micromamba create --yes \
        --no-deps --override-channels --channel "${CONDA_MIRROR:-conda-forge}" --prefix "$@"
    keep_licences "$1"
    rm -rf /opt/build/cache
}

keep_licences() {
    find /opt/build/cache -path "*/info/index.json" | while read -r index; do
        folder=${index%/info/index.json} && package=${folder##*/}
        kept=$1/share/envfix/licences/${package%-*-*}
        [ -d "$folder/info/licenses" ] || continue
        mkdir -p "$kept"
        cp -r "$folder/info/licenses/." "$kept"
        chmod -R a+rX "$kept"
    done
}

pip_install() {
    python=$1/bin/python && shift
    case ${PYPI_MIRROR-} in http://*)
        host=${PYPI_MIRROR#http://} && host=${host%%/*}
        set -- --trusted-host "${host##*@}" "$@" ;;
    esac
    "$python" -I -m pip install --no-cache-dir --disable-pip-version-check \
        --no-warn-script-location ${PYPI_MIRROR:+"--index-url=$PYPI_MIRROR"} "$@"
}
