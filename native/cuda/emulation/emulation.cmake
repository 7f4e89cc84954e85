# The plug-in's own sources, compiled for the host. Only tests build these.

set(emulation ${CMAKE_CURRENT_LIST_DIR})

set(sanitized -fsanitize=address,alignment -fno-sanitize-recover=all)

function(add_emulated_objects name flags)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(${name} BEFORE PRIVATE ${emulation} ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE DET_LANES=1)
  target_compile_options(${name} PRIVATE -x c++ -O1 -g1 ${flags} -fno-strict-aliasing -ffp-contract=off
                                         -Wno-unknown-pragmas)
endfunction()

function(add_emulated_plugin name)
  add_library(${name} MODULE EXCLUDE_FROM_ALL)
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_link_libraries(${name} PRIVATE det_emulation det_emulated_warps ${ARGN})
  target_link_options(${name} PRIVATE -fsanitize=address,alignment)
endfunction()

# The scheduler and the matrix instructions take most of the time, and check their own addresses.
set(warp_sources ${emulation}/threads.cc ${emulation}/warp_instructions.cc ${emulation}/warpgroups.cc)
add_library(det_emulated_warps OBJECT EXCLUDE_FROM_ALL ${warp_sources})
target_include_directories(det_emulated_warps BEFORE PRIVATE ${emulation})
target_compile_options(det_emulated_warps PRIVATE -O3 -mf16c -fno-sanitize=all -fcf-protection=none)
target_compile_definitions(det_emulated_warps PRIVATE DET_LANES=1)

set(pass ${CMAKE_CURRENT_SOURCE_DIR}/convolution/pass.cu)
set(others ${device_sources})
list(REMOVE_ITEM others ${pass})
set_source_files_properties(${device_sources} PROPERTIES LANGUAGE CXX)
set(runtime_sources ${emulation}/card.cc ${emulation}/copies.cc ${emulation}/streams.cc)
add_emulated_objects(det_emulation "${sanitized}" ${host_sources} ${others} ${runtime_sources} ${emulation}/nccl.cc)
add_emulated_objects(det_emulated_pass "${sanitized}" ${pass})
add_emulated_plugin(det_cuda_emulated det_emulated_pass)

# The same plug-in with one fault in the forward pass, which the tests must find. `header` is copied with
# `right` changed to `wrong`, and the copy hides the original.
function(plant_fault name header right wrong)
  file(READ ${CMAKE_CURRENT_SOURCE_DIR}/${header} original)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  string(REPLACE "${right}" "${wrong}" changed "${original}")
  if(changed STREQUAL original)
    message(FATAL_ERROR "${header} no longer has '${right}'. Choose another place for the fault '${name}'.")
  endif()
  file(GENERATE OUTPUT ${name}/cuda/${header} CONTENT "${changed}")
  add_emulated_objects(det_${name}_pass "${sanitized}" ${pass})
  target_include_directories(det_${name}_pass BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_emulated_plugin(det_cuda_${name} det_${name}_pass)
endfunction()

plant_fault(missing_barrier convolution/product.h "__syncthreads();\n      const Chunk *a" "const Chunk *a")
plant_fault(index_slip convolution/product.h "from + at, real" "from + at + 1, real")

# The same plug-in, counting its kernels' accesses. The thread sanitizer's calls reach counting/hooks.cc.
# Without scalar replacement, a packet of words stays one access, as it does on a card.
set(counting ${emulation}/counting)
set(instrumented -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 -fno-tree-sra -fno-ipa-sra
                 -g0)
add_emulated_objects(det_counted_kernels "${instrumented}" ${device_sources})
add_emulated_objects(det_counted_host "-O0;-g0" ${host_sources} ${counting}/log.cc)
add_emulated_objects(det_counter "-O2;-g0" ${runtime_sources} ${counting}/counter.cc ${counting}/hooks.cc
                     ${counting}/request.cc)
add_library(det_cuda_counted MODULE EXCLUDE_FROM_ALL)
set_target_properties(det_cuda_counted PROPERTIES PREFIX "")
# The kernels come first, so that the linker keeps the instrumented copy of each inline function.
target_link_libraries(det_cuda_counted PRIVATE det_counted_kernels det_counted_host det_counter det_emulated_warps)
target_link_options(det_cuda_counted PRIVATE -Wl,--no-undefined)

find_package(GTest QUIET)
add_emulated_objects(det_counter_cases "${instrumented}" ${counting}/counter_test.cc)
target_link_libraries(det_counter_cases PUBLIC GTest::gtest_main)
add_executable(det_counter_test EXCLUDE_FROM_ALL)
target_link_libraries(det_counter_test PRIVATE det_counter_cases det_counter det_emulated_warps)

add_emulated_objects(det_product_list -g0 ${emulation}/list_products.cc)
add_executable(det_list_products EXCLUDE_FROM_ALL)
target_link_libraries(det_list_products PRIVATE det_product_list)
