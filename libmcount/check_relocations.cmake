# Fails if LIBRARY has a relocation. No loader applies it when the recorder copies the library into
# a process, which would then crash.
execute_process(COMMAND ${READELF} --dynamic ${LIBRARY} OUTPUT_VARIABLE tags RESULT_VARIABLE status)
if(status)
  message(FATAL_ERROR "${READELF} could not read ${LIBRARY}: ${status}")
elseif(tags MATCHES "\\((RELA?|RELR|JMPREL|NEEDED)\\)")
  file(REMOVE ${LIBRARY})
  message(FATAL_ERROR "libmcount must need no relocation and no library, but has ${CMAKE_MATCH_1}: "
    "build without instrumenting flags, and keep addresses out of its initialised data")
endif()
