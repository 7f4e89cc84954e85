cmake_minimum_required(VERSION 3.20)
project(det LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT APPLE)
  set(default_paths avx512 avx2 portable)
else()
  set(default_paths portable)
endif()
set(DET_CPU_PATHS "${default_paths}" CACHE STRING "The instruction sets to compile the kernels for")
option(DET_TESTS "Build the kernel tests" OFF)
option(DET_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

find_package(Threads REQUIRED)
include_directories(${PROJECT_SOURCE_DIR})
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-psabi;-fno-math-errno;-ffp-contract=fast>")
if(DET_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cc)
file(GLOB search_sources CONFIGURE_DEPENDS search/*.cc)
file(GLOB shared_kernels CONFIGURE_DEPENDS kernels/*.cc)
file(GLOB_RECURSE cpu_kernels CONFIGURE_DEPENDS cpu/*.cc)
list(FILTER cpu_kernels EXCLUDE REGEX "cpu/(device|paths)\\.cc$")

# Matching compares overlaps for equality, so they must round the same way wherever they are computed.
# RoIAlign takes a channel through one of two loops, by the number of threads, and they must round alike too.
# A cascade's scan rounds as OpenCV's does.
set_source_files_properties(kernels/match.cc kernels/roi_align.cc cpu/nms.cc cpu/cascade/scan.cc
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
# Selective Search is compiled once, and gives the same boxes on every processor.
set_source_files_properties(${search_sources} PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

add_library(det_runtime STATIC ${runtime_sources} ${search_sources} cpu/device.cc cpu/paths.cc)
target_link_libraries(det_runtime PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# `wide` is for tests: the AVX-512 path's code and tile sizes, in instructions that any processor has.
set(flags_avx512 -DDET_LANES=16 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni -mfma -mprfchw)
set(flags_avx2 -DDET_LANES=8 -mavx2 -mfma -mprfchw -mtune=haswell)
set(flags_portable -DDET_LANES=4)
set(flags_wide -DDET_LANES=16)

list(LENGTH DET_CPU_PATHS path_count)
foreach(path IN LISTS DET_CPU_PATHS)
  add_library(det_${path} OBJECT ${shared_kernels} ${cpu_kernels})
  target_include_directories(det_${path} PRIVATE cpu)
  target_compile_options(det_${path} PRIVATE ${flags_${path}})
  target_compile_definitions(det_${path} PRIVATE DET_PATH_NAME="${path}" DET_PATH_SYMBOL=det_path_${path})
  target_compile_definitions(det_runtime PRIVATE DET_HAS_${path})
  if(path_count EQUAL 1)
    target_sources(det_runtime PRIVATE $<TARGET_OBJECTS:det_${path}>)
    continue()
  endif()
  # Each path is linked alone and keeps one global symbol. Otherwise the linker could give every path the
  # AVX-512 copy of an inline function.
  target_compile_options(det_${path} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  set(isolated ${CMAKE_CURRENT_BINARY_DIR}/det_${path}.o)
  add_custom_command(
    OUTPUT ${isolated}
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${isolated} $<TARGET_OBJECTS:det_${path}>
    COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=det_path_${path} ${isolated}
    DEPENDS det_${path} $<TARGET_OBJECTS:det_${path}>
    COMMAND_EXPAND_LISTS)
  target_sources(det_runtime PRIVATE ${isolated})
endforeach()

if(CMAKE_JS_VERSION)
  file(GLOB addon_sources CONFIGURE_DEPENDS addon/*.cc)
  add_library(det SHARED ${addon_sources})
  set_target_properties(det PROPERTIES PREFIX "" SUFFIX ".node")
  target_include_directories(det SYSTEM PRIVATE ${CMAKE_JS_INC})
  target_compile_definitions(det PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL
                                         NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
  target_link_libraries(det PRIVATE det_runtime)
  if(NOT APPLE)
    target_link_options(det PRIVATE -Wl,--exclude-libs,ALL)
  endif()
endif()

add_subdirectory(cuda)

if(DET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
