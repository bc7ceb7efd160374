cmake_minimum_required(VERSION 3.16)
project(envfix VERSION 0.1.0 LANGUAGES C CXX)

option(ENVFIX_TESTS "Build the unit tests and the simulated GPU libraries" OFF)
option(ENVFIX_FUZZ "Build the libFuzzer targets; needs Clang" OFF)
option(ENVFIX_PORTABLE "Link the static libraries that scripts/package builds" OFF)
option(ENVFIX_WERROR "Treat warnings in src/ as errors" OFF)
set(ENVFIX_SANITIZE "" CACHE STRING "What to give -fsanitize, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(WIN32 AND NOT ENVFIX_PORTABLE)
    message(FATAL_ERROR "envfix for Windows is compiled on Linux. There, `scripts/package windows` "
                        "makes the program, and a wheel for pip.")
endif()

add_library(libraries INTERFACE)
if(WIN32)
    set(platform windows)
    set(tls "")
    target_compile_definitions(libraries INTERFACE _WIN32_WINNT=0x0A00 __USE_MINGW_ANSI_STDIO=1
                               CURL_STATICLIB LIBARCHIVE_STATIC CJSON_HIDE_SYMBOLS
                               YAML_DECLARE_STATIC PCRE2_STATIC UTF8PROC_STATIC)
    set(system_libraries -pthread bcrypt crypt32 ws2_32 ntdll)
    # As much stack as Linux gives.
    target_link_options(libraries INTERFACE -static -Wl,--stack,8388608)
else()
    set(platform posix)
    set(tls ssl crypto)
    set(system_libraries -pthread ${CMAKE_DL_LIBS} m)
endif()
if(ENVFIX_PORTABLE)
    target_include_directories(libraries SYSTEM INTERFACE "${CMAKE_PREFIX_PATH}/include")
    foreach(name curl ${tls} archive zstd lz4 lzma bz2 z cjson yaml pcre2-8 utf8proc)
        target_link_libraries(libraries INTERFACE "${CMAKE_PREFIX_PATH}/lib/lib${name}.a")
    endforeach()
    target_link_options(libraries INTERFACE -static-libgcc -static-libstdc++ -Wl,--gc-sections)
    if(EXISTS "${CMAKE_PREFIX_PATH}/lib/libisal.a")
        set(isal "${CMAKE_PREFIX_PATH}/lib/libisal.a")
    endif()
    set(linked src/cli/linked/portable.c)
    set(portable_texts portable/notices portable/versions)
else()
    include(cmake/system_libraries.cmake)
    set(linked src/cli/linked/system.c)
    set_source_files_properties(${linked} PROPERTIES COMPILE_DEFINITIONS
                                "TOML_VERSION=\"${TOML_VERSION}\";ISAL_VERSION=\"${ISAL_VERSION}\"")
endif()
target_link_libraries(libraries INTERFACE ${isal} ${system_libraries})

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
     matrices/*.json images/templates/* src/*.py src/*.sh src/*.zsh src/*.toml src/cli/files/*)
list(REMOVE_DUPLICATES embedded)
list(APPEND embedded LICENSE)
string(REPLACE ";" "," embedded_argument "${embedded};${portable_texts}")
list(TRANSFORM portable_texts PREPEND "${CMAKE_PREFIX_PATH}/")
add_custom_command(
    OUTPUT embedded_files.c
    COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DFILES=${embedded_argument}"
            "-DLIBRARIES=${CMAKE_PREFIX_PATH}" -DOUTPUT=embedded_files.c
            -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
    DEPENDS ${embedded} ${portable_texts} cmake/embed.cmake
    VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c src/*/*.cpp src/platform/${platform}/*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
set(inflate src/format/inflate/absent.c)
if(isal)
    set(inflate src/format/inflate/isal.c)
endif()
add_library(envfix_core STATIC ${sources} ${inflate} ${linked} embedded_files.c)
target_include_directories(envfix_core PUBLIC src)
target_compile_definitions(envfix_core PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64
                                              ENVFIX_VERSION="${PROJECT_VERSION}")
target_link_libraries(envfix_core PUBLIC libraries)
if(ENVFIX_SANITIZE)
    set(sanitizers -fsanitize=${ENVFIX_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_compile_options(envfix_core PUBLIC ${sanitizers})
    target_link_options(envfix_core PUBLIC ${sanitizers})
endif()

add_executable(envfix src/cli/main.c)
target_link_libraries(envfix PRIVATE envfix_core)
if(WIN32)
    enable_language(RC)
    target_sources(envfix PRIVATE src/platform/windows/envfix.rc)
endif()
include(GNUInstallDirs)
if(SKBUILD)
    # Libraries outside the loader's search, such as a conda environment's, must still be found.
    set_target_properties(envfix PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    set(CMAKE_INSTALL_BINDIR "${SKBUILD_SCRIPTS_DIR}")
endif()
install(TARGETS envfix DESTINATION "${CMAKE_INSTALL_BINDIR}")
if(NOT WIN32 AND NOT CMAKE_CROSSCOMPILING AND NOT SKBUILD)
    add_custom_command(TARGET envfix POST_BUILD COMMAND envfix manual > envfix.1)
    install(FILES "${PROJECT_BINARY_DIR}/envfix.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
    set(share "${CMAKE_INSTALL_DATADIR}")
    set(completion src/cli/files/completion)
    install(FILES ${completion}.sh DESTINATION "${share}/bash-completion/completions" RENAME envfix)
    install(FILES ${completion}.zsh DESTINATION "${share}/zsh/site-functions" RENAME _envfix)
    install(FILES ${completion}.fish DESTINATION "${share}/fish/vendor_completions.d" RENAME envfix.fish)
endif()

add_executable(inspect EXCLUDE_FROM_ALL scripts/inspect.c)
target_link_libraries(inspect PRIVATE envfix_core)

set(warnings -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wvla -Wwrite-strings
             -Wno-missing-field-initializers $<$<BOOL:${ENVFIX_WERROR}>:-Werror>)
set(c_options ${warnings} -Wstrict-prototypes -Wmissing-prototypes)
# The only C++ is toml++, which would be a large part of the program without these.
set(cxx_options ${warnings} -Os -fno-exceptions -fno-rtti)
foreach(target envfix_core envfix inspect)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C>:${c_options}>"
                                             "$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>")
endforeach()

if(ENVFIX_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(ENVFIX_FUZZ)
    add_executable(fuzz tests/fuzz/targets.c)
    target_link_libraries(fuzz PRIVATE envfix_core bz2 -fsanitize=fuzzer)
endif()
