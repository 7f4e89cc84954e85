find_package(GTest QUIET)
if(NOT GTest_FOUND)
  include(FetchContent)
  FetchContent_Declare(googletest GIT_REPOSITORY https://github.com/google/googletest.git GIT_TAG v1.15.2
                                  GIT_SHALLOW TRUE)
  set(INSTALL_GTEST OFF)
  set(BUILD_GMOCK OFF)
  FetchContent_MakeAvailable(googletest)
endif()

file(GLOB test_sources CONFIGURE_DEPENDS *_test.cc)
add_executable(det_tests harness.cc cuda_harness.cc convolution_case.cc ../cuda/dependencies.cc ${test_sources})
target_link_libraries(det_tests PRIVATE det_runtime GTest::gtest_main)

include(GoogleTest)
gtest_discover_tests(det_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
