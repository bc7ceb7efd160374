# Finds the system's libraries, and names all that are missing at once: pip's user sees only this.
find_package(PkgConfig)

# What pkg-config is asked for, and Debian's package of it.
set(wanted
    libcurl>=7.62 libcurl4-openssl-dev
    libarchive>=3.3.3 libarchive-dev
    libcjson libcjson-dev
    libcrypto libssl-dev
    yaml-0.1 libyaml-dev
    libpcre2-8 libpcre2-dev
    libutf8proc libutf8proc-dev
    liblz4>=1.9.3 liblz4-dev
    libzstd libzstd-dev
    tomlplusplus>=3.3 libtomlplusplus-dev)
set(modules "")
set(missing "")
set(packages "")
if(NOT PKG_CONFIG_FOUND)
    set(missing pkg-config)
    set(packages pkg-config)
endif()
while(wanted)
    list(POP_FRONT wanted module package)
    list(APPEND modules ${module})
    string(REPLACE ">=" " >= " question ${module})
    execute_process(COMMAND "${PKG_CONFIG_EXECUTABLE}" --exists "${question}" RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
        list(APPEND missing ${module})
        list(APPEND packages ${package})
    endif()
endwhile()
if(missing)
    list(JOIN missing ", " missing)
    list(JOIN packages " " packages)
    # CMake leaves an indented line unwrapped.
    message(FATAL_ERROR " envfix cannot be compiled without: ${missing}\n"
                        " On Debian or Ubuntu: sudo apt-get install ${packages}\n"
                        " The wheels and programs that scripts/package makes need none of these.")
endif()

# Only its headers are used.
list(FILTER modules EXCLUDE REGEX "^tomlplusplus")
pkg_check_modules(TOML REQUIRED tomlplusplus)
target_include_directories(libraries SYSTEM INTERFACE ${TOML_INCLUDE_DIRS})
pkg_check_modules(SYSTEM REQUIRED IMPORTED_TARGET ${modules})
target_link_libraries(libraries INTERFACE PkgConfig::SYSTEM)
pkg_check_modules(ISAL IMPORTED_TARGET libisal)
if(ISAL_FOUND)
    set(isal PkgConfig::ISAL)
endif()
