if(NOT CMAKE_CROSSCOMPILING)
  find_package(GTest QUIET)
endif()
if(NOT GTest_FOUND)
  include(FetchContent)
  FetchContent_Declare(googletest GIT_REPOSITORY https://github.com/google/googletest.git GIT_TAG v1.15.2
                                  GIT_SHALLOW TRUE)
  set(INSTALL_GTEST OFF)
  set(BUILD_GMOCK OFF)
  FetchContent_MakeAvailable(googletest)
endif()

file(GLOB test_sources CONFIGURE_DEPENDS *_test.cc)
add_library(det_test_cases OBJECT harness.cc cuda_harness.cc convolution_case.cc ../cuda/dependencies.cc
                                  ${test_sources})
target_link_libraries(det_test_cases PRIVATE GTest::gtest)
if(CMAKE_CROSSCOMPILING)
  # A release builds these for each platform, which takes longer than running them.
  target_compile_options(det_test_cases PRIVATE -O1)
  target_precompile_headers(det_test_cases PRIVATE <random> harness.h)
endif()
add_executable(det_tests $<TARGET_OBJECTS:det_test_cases> ${engine})
target_link_libraries(det_tests PRIVATE ${system_libraries} GTest::gtest_main)

include(GoogleTest)
gtest_discover_tests(det_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
