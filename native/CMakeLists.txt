cmake_minimum_required(VERSION 3.20)
project(det LANGUAGES CXX)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(default_paths neon neon16 portable)
elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(default_paths portable)
elseif(APPLE)
  # Few Macs have AVX-512, and macOS hides it from a thread until the thread has used it.
  set(default_paths avx2 portable)
else()
  set(default_paths avx512 avx2 portable)
endif()
set(DET_CPU_PATHS "${default_paths}" CACHE STRING "The instruction sets to compile the kernels for")
option(DET_ADDON "Build the Node addon, in the folder Release" OFF)
option(DET_TESTS "Build the kernel tests" OFF)
option(DET_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(WIN32 AND NOT DET_ZIG)
  message(FATAL_ERROR "On Windows det builds with Zig's Clang. Run `npx --yes pnpm@10 build`, which chooses it.")
endif()

find_package(Threads REQUIRED)
include_directories(${PROJECT_SOURCE_DIR})
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-psabi;-Wno-missing-braces;-fno-math-errno;-ffp-contract=fast>")
if(DET_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cc)
file(GLOB search_sources CONFIGURE_DEPENDS search/*.cc)
file(GLOB shared_kernels CONFIGURE_DEPENDS kernels/*.cc)
file(GLOB_RECURSE cpu_kernels CONFIGURE_DEPENDS cpu/*.cc)
list(FILTER cpu_kernels EXCLUDE REGEX "cpu/(device|paths|processor)\\.cc$")

# Matching compares overlaps for equality, so they must round the same way wherever they are computed.
# RoIAlign takes a channel through one of two loops, by the number of threads, and they must round alike too.
# A cascade's scan rounds as OpenCV's does.
set_source_files_properties(kernels/match.cc kernels/roi_align.cc cpu/nms.cc cpu/cascade/scan.cc
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off SKIP_PRECOMPILE_HEADERS ON)
# Selective Search is compiled once, and gives the same boxes on every processor.
set_source_files_properties(${search_sources} PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

add_library(det_runtime OBJECT ${runtime_sources} ${search_sources} cpu/device.cc cpu/paths.cc cpu/processor.cc)
if(WIN32)
  target_sources(det_runtime PRIVATE runtime/system/windows.cc)
  set(system_libraries api-ms-win-core-synch-l1-2-0)
else()
  target_sources(det_runtime PRIVATE runtime/system/posix.cc)
  set(system_libraries Threads::Threads ${CMAKE_DL_LIBS})
endif()

# `wide` is for tests: the AVX-512 path's code and tile sizes, in instructions that any processor has.
set(flags_avx512 -DDET_LANES=16 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni -mfma -mprfchw)
set(flags_avx2 -DDET_LANES=8 -mavx2 -mfma -mprfchw -mtune=haswell)
set(dot_products -march=armv8.2-a+dotprod)
if(DET_ZIG)
  list(APPEND flags_avx512 -mevex512)
  set(dot_products -mcpu=baseline+dotprod)
endif()
set(flags_neon -DDET_LANES=4 -DDET_ARM_DOTS ${dot_products})
set(flags_neon16 ${flags_neon} -DDET_ARM_PAIRS)
set(flags_portable -DDET_LANES=4)
set(flags_wide -DDET_LANES=16)

# The engine's objects, in the order in which they must be linked: see cpu/path.h.
set(engine $<TARGET_OBJECTS:det_runtime>)
foreach(path portable wide neon neon16 avx2 avx512)
  if(NOT path IN_LIST DET_CPU_PATHS)
    continue()
  endif()
  add_library(det_${path} OBJECT ${shared_kernels} ${cpu_kernels})
  target_include_directories(det_${path} PRIVATE cpu)
  target_compile_options(det_${path} PRIVATE ${flags_${path}} -include cpu/path.h)
  if(DET_ZIG)
    # Parsing libc++'s headers would take half of the build. With GCC this would defeat ccache.
    target_precompile_headers(det_${path} PRIVATE <algorithm> <cmath> <numeric> runtime/backend.h cpu/device.h)
  endif()
  target_compile_definitions(det_${path} PRIVATE DET_PATH_NAME="${path}" DET_PATH_SYMBOL=det_path_${path}
                                                 DET_PATH_NAMESPACE=det_${path})
  target_compile_definitions(det_runtime PRIVATE DET_HAS_${path})
  list(APPEND engine $<TARGET_OBJECTS:det_${path}>)
endforeach()

if(DET_ADDON)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/Release)
  add_subdirectory(addon)
endif()

add_subdirectory(cuda)

if(DET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
