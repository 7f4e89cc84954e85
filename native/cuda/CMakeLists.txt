# The CUDA plug-in, det_cuda.so. It is built when nvcc is found, and needs only the driver to run.

file(GLOB host_sources CONFIGURE_DEPENDS *.cc convolution/*.cc elementwise/*.cc)
file(GLOB device_sources CONFIGURE_DEPENDS *.cu convolution/*.cu elementwise/*.cu)
list(APPEND host_sources ${PROJECT_SOURCE_DIR}/runtime/call.cc)
list(APPEND device_sources ${shared_kernels})

if(DET_TESTS AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  include(emulation/emulation.cmake)
endif()

set(DET_NVCC "$ENV{DET_NVCC}" CACHE STRING "The CUDA compiler: a path, 'none', or empty to look for it")
set(DET_CUDA_ARCHITECTURES "$ENV{DET_CUDA_ARCHITECTURES}" CACHE STRING "Such as 86,90. Empty means 80,90,100,120")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

# As a glob, this makes the next build notice a compiler that was installed in the meantime.
file(GLOB pinned CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/../.cache/cuda/nvidia/*/bin/nvcc)
if(DET_NVCC OR pinned)
  set(candidates ${DET_NVCC} ${pinned})
  list(GET candidates 0 nvcc)
else()
  find_program(nvcc nvcc PATHS /usr/local/cuda/bin NO_CACHE)
endif()
if(NOT nvcc OR nvcc STREQUAL "none")
  return()
endif()
execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE version)
if(NOT version MATCHES "release (1[3-9]|[2-9][0-9])\\.")
  message(WARNING "Building without CUDA: ${nvcc} is not nvcc 13 or newer. tools/install-cuda.sh installs it.")
  return()
endif()

file(REAL_PATH ${nvcc} toolkit)
get_filename_component(toolkit ${toolkit}/../.. ABSOLUTE)
find_library(cudart libcudart_static.a HINTS ${toolkit}/lib64 ${toolkit}/lib NO_CACHE REQUIRED)

# Machine code also runs on the later cards of its generation, as sm_80's does on sm_86 and sm_89.
string(REPLACE "," ";" architectures "${DET_CUDA_ARCHITECTURES}")
if(NOT architectures)
  set(architectures 80 90 100 120)
endif()
list(JOIN architectures ", " codes)
set(nvcc_flags
    -x cu -std=c++20 -O3 -ccbin ${CMAKE_CXX_COMPILER} -DDET_LANES=1 -I${PROJECT_SOURCE_DIR}
    -I${CMAKE_CURRENT_SOURCE_DIR} --extended-lambda --expt-relaxed-constexpr -Werror cross-execution-space-call
    --compress-mode=size -Xcompiler -fPIC,-fvisibility=hidden)
foreach(architecture IN LISTS architectures)
  # Only sm_90a has wgmma.
  string(REGEX REPLACE "^90$" "90a" architecture ${architecture})
  list(APPEND nvcc_flags -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
# The driver compiles this PTX for any other card.
if(80 IN_LIST architectures)
  list(APPEND nvcc_flags -gencode=arch=compute_80,code=compute_80)
endif()

foreach(source IN LISTS device_sources)
  get_filename_component(name ${source} NAME_WE)
  set(flags ${nvcc_flags})
  if(name MATCHES "^(match|nms)$")
    # Overlaps must round as they do on the CPU.
    list(APPEND flags -fmad=false)
  endif()
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${nvcc} ${flags} -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d
    COMMENT "Compiling ${name} for architectures ${codes}"
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND objects ${object})
endforeach()

add_library(det_cuda MODULE ${host_sources} ${objects})
# A build of the tests makes it only when asked to.
set_target_properties(det_cuda PROPERTIES PREFIX "" EXCLUDE_FROM_ALL ${DET_TESTS})
target_include_directories(det_cuda SYSTEM PRIVATE ${toolkit}/include)
target_compile_definitions(det_cuda PRIVATE DET_LANES=1)
target_link_libraries(det_cuda PRIVATE ${cudart} Threads::Threads ${CMAKE_DL_LIBS} rt)
# With no undefined symbol allowed, a kernel that is listed but has no CUDA body fails the build.
target_link_options(det_cuda PRIVATE -Wl,--exclude-libs,ALL -Wl,--no-undefined)
