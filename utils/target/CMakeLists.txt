add_stage(target plan process binary base)

add_executable(signal-witness witness/main.c)
target_link_libraries(signal-witness PRIVATE base)
