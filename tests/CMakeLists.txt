# Each unit/NAME_test.c and fuzz/NAME_fuzz.c becomes tests/NAME_test or tests/NAME_fuzz in the build.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Those left out on other machines spell x86-64's instructions.
function(add_test_programs pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(FILTER sources EXCLUDE REGEX "/(decode_instructions|plt_test|verify_test)\\.c$")
  endif()
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE all_stages m ${ARGN})
  endforeach()
endfunction()

add_test_programs(unit/*_test.c)
add_test_programs(tools/*.c)
add_test_programs(unit/binary_dump.c)

if(TRACER_FUZZ)
  add_test_programs(fuzz/*_fuzz.c -fsanitize=fuzzer)
else()
  # Compiled without libFuzzer too, so that the compiler and the linter always see them.
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzz.c)
  if(fuzzers)
    add_library(fuzzer_sources OBJECT ${fuzzers})
    target_link_libraries(fuzzer_sources PRIVATE all_stages)
  endif()
endif()
