# A shared library and two tests. In the sources, a comment with two numbers gives the line's count
# on the host and on the device.
cmake_minimum_required(VERSION 3.21)
project(signs LANGUAGES CXX CUDA)

add_library(signs SHARED signs.cu)
add_executable(test_kernel test_kernel.cu)
add_executable(test_library test_library.cc)
target_link_libraries(test_kernel signs)
target_link_libraries(test_library signs)

enable_testing()
add_test(NAME kernel COMMAND test_kernel)
add_test(NAME library COMMAND test_library)
add_test(NAME library_again COMMAND test_library)

if(USE_PACKAGE)
  find_package(gpuprof 0.1 REQUIRED)
  if(PROFILE)
    gpuprof_use_profile(signs DEVICE "${PROFILE}")
  else()
    gpuprof_add_report(coverage OPTIONS --fail-under 50)
    gpuprof_instrument(signs test_kernel test_library ${MODE})
  endif()
endif()
