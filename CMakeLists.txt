cmake_minimum_required(VERSION 3.18)
project(tracer VERSION 0.1.0 LANGUAGES C ASM)

set(ARCH_DIR ${PROJECT_SOURCE_DIR}/arch/${CMAKE_SYSTEM_PROCESSOR})
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT EXISTS ${ARCH_DIR}/CMakeLists.txt)
  message(FATAL_ERROR "tracer runs on x86-64 and aarch64 Linux only")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Off by default: a newer compiler's new warning must not stop a user's build.
option(TRACER_WERROR "Treat warnings as errors, as scripts/test does" OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${TRACER_WERROR}>:-Werror>)
# The same on every machine, so that all read a trace alike.
add_compile_options(-fsigned-char -ffp-contract=off)
# Otherwise a function of ours would replace one of the same name inside a shared library.
set(CMAKE_C_VISIBILITY_PRESET hidden)
add_compile_definitions(_GNU_SOURCE TRACER_VERSION="${PROJECT_VERSION}")
# Code outside arch/ names a machine's header as "machine/...", never by its architecture.
include_directories(${PROJECT_SOURCE_DIR} ${ARCH_DIR})

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

option(TRACER_FUZZ "Build the stages under ASan and UBSan, and the fuzzers (needs clang)" OFF)
add_library(all_stages INTERFACE)

# A stage is a static library of a folder and those below it. scripts/check-layout holds what each
# folder includes to the table in doc/architecture.md.
function(add_stage name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)
  list(FILTER sources EXCLUDE REGEX "/(witness|agent)/[^/]*$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  target_link_libraries(all_stages INTERFACE ${name})
  if(TRACER_FUZZ)
    set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
    target_compile_options(${name} PUBLIC ${sanitizers})
    target_link_options(${name} PUBLIC ${sanitizers})
  endif()
endfunction()

foreach(folder utils/base utils/program utils/trace utils/recording utils/show ${ARCH_DIR}
        libmcount cmds tests)
  add_subdirectory(${folder})
endforeach()

add_dependencies(tracer signal-witness)

# tracer finds its other files relative to itself, so the whole prefix can be moved.
install(TARGETS tracer DESTINATION bin)
install(TARGETS mcount signal-witness DESTINATION lib/tracer)
install(FILES README.md LICENSE DESTINATION share/doc/tracer)
install(DIRECTORY doc DESTINATION share/doc/tracer)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The tracer authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "function-graph tracer for Go, C and C++")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# A toolchain file names them, since dpkg-shlibdeps knows only this machine's libraries.
if(NOT CPACK_DEBIAN_PACKAGE_DEPENDS)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
set(CPACK_STRIP_FILES ON)
include(CPack)
