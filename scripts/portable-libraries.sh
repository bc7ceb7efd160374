#!/usr/bin/env bash
# For scripts/package: builds envfix's libraries as static archives into the folder $1, with $CC.
# $2 is linux or windows, and the rest are CMake's options for that.
# In that folder, `sources` gives each source package's version, and licences/ holds their terms.
set -euo pipefail

prefix=$1
system=$2
cmake_options=("${@:3}")
scripts=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
jobs=$(nproc)

# Each source package that is linked, with the files in it that give its terms.
# Debian's copyright file is added where the project's own leaves out the notices of some files.
linked=("curl COPYING debian/copyright" "libarchive COPYING debian/copyright" "zlib LICENSE"
    "bzip2 LICENSE" "xz-utils COPYING" "libzstd LICENSE debian/copyright" "lz4 lib/LICENSE"
    "cjson LICENSE" "libyaml License" "pcre2 LICENCE" "utf8proc LICENSE.md")
for_tests=()
if [[ $system == windows ]]; then
    for_tests=(cmocka)
else
    linked+=("openssl LICENSE.txt debian/copyright" "libisal LICENSE")
fi

configure() {
    cmake -S "$1" -B "$1/out" -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF \
        -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_PREFIX_PATH="$prefix" \
        -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF "${cmake_options[@]}" "${@:2}"
}

with_cmake() {
    configure "$@"
    cmake --build "$1/out" --parallel "$jobs"
    cmake --install "$1/out"
}

mkdir -p "$prefix"/{lib/pkgconfig,include,licences}
"$scripts/debian-sources" unpack "${linked[@]%% *}" "${for_tests[@]}" >versions
head -n "${#linked[@]}" versions >"$prefix/sources"
for entry in "${linked[@]}"; do
    read -ra files <<<"${entry#* }"
    (cd "${entry%% *}" && cat "${files[@]}") >"$prefix/licences/${entry%% *}"
done

(cd zlib && ./configure --static --prefix="$prefix" && make -j"$jobs" libz.a && make install)

make -C bzip2 -j"$jobs" CC="$CC" CFLAGS="$CFLAGS" libbz2.a
cp bzip2/libbz2.a "$prefix/lib"
cp bzip2/bzlib.h "$prefix/include"

(cd xz-utils && ./configure --host="$("$CC" -dumpmachine)" --prefix="$prefix" --disable-shared \
    --disable-nls --disable-threads && make -j"$jobs" -C src/liblzma install)

make -C libzstd/lib -j"$jobs" PREFIX="$prefix" ZSTD_LEGACY_SUPPORT=0 install-static install-includes

make -C lz4/lib CC="$CC" CFLAGS="$CFLAGS" liblz4.a
cp lz4/lib/liblz4.a "$prefix/lib"
cp lz4/lib/lz4.h "$prefix/include"

if [[ $system == windows ]]; then
    tls=(-DCURL_USE_SCHANNEL=ON -DENABLE_UNICODE=ON)
    with_cmake cmocka -DWITH_EXAMPLES=OFF -DPICKY_DEVELOPER=OFF
else
    tls=(-DCURL_USE_OPENSSL=ON)
    make -C libisal -j"$jobs" -f Makefile.unx CC="$CC" units=igzip\ crc lib
    cp libisal/bin/isa-l.a "$prefix/lib/libisal.a"
    cp -r libisal/include "$prefix/include/isa-l"
    # Its folders are compiled in, so they must be ones that only root can create.
    (cd openssl && ./Configure linux-x86_64 --prefix=/usr --libdir=lib --openssldir=/etc/ssl \
        no-shared no-module no-dso no-engine no-tests no-legacy no-comp no-cmp no-cms no-ct no-dtls \
        no-ts no-srp no-ec2m no-autoload-config &&
        make -j"$jobs" build_libs && cp libssl.a libcrypto.a "$prefix/lib" &&
        mkdir "$prefix/include/openssl" && cp include/openssl/*.h "$prefix/include/openssl")
fi

# curl and libarchive each spend minutes on one core to configure, so they do that side by side.
# envfix looks for the machine's certificates at run time.
with_cmake curl -DHTTP_ONLY=ON -DBUILD_CURL_EXE=OFF -DBUILD_TESTING=OFF "${tls[@]}" \
    -DCURL_USE_LIBSSH2=OFF -DCURL_USE_LIBPSL=OFF -DUSE_LIBIDN2=OFF -DENABLE_MANUAL=OFF \
    -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none &>curl.log &
curl_job=$!

without=(ACL CAT CNG CPIO EXPAT ICONV LIBB2 LIBXML2 LZ4 OPENSSL PCREPOSIX TAR TEST WERROR XATTR)
options=("${without[@]/#/-DENABLE_}")
# Its install target insists on a shared library too.
# The answers about ZLIB_WINAPI come from running a program, which a cross-build cannot.
configure libarchive "${options[@]/%/=OFF}" -DZLIB_WINAPI_EXITCODE=1 \
    -DZLIB_WINAPI_EXITCODE__TRYRUN_OUTPUT=
cmake --build libarchive/out --parallel "$jobs" --target archive_static
cp libarchive/out/libarchive/libarchive*.a "$prefix/lib/libarchive.a"
cp libarchive/libarchive/{archive,archive_entry}.h "$prefix/include"

wait "$curl_job" || { cat curl.log && exit 1; }

with_cmake cjson -DENABLE_CJSON_TEST=OFF -DENABLE_CUSTOM_COMPILER_FLAGS=OFF

with_cmake libyaml -DBUILD_TESTING=OFF

with_cmake pcre2 -DPCRE2_BUILD_PCRE2GREP=OFF -DPCRE2_BUILD_TESTS=OFF -DPCRE2_SUPPORT_UNICODE=OFF

with_cmake utf8proc

# toml++ is only headers, so the distribution's serve every system.
ln -s /usr/include/toml++ "$prefix/include"
