# det.node. It uses only Node-API, so one binary serves every version of Node.

set(modules ${PROJECT_SOURCE_DIR}/node_modules)
file(GLOB addon_sources CONFIGURE_DEPENDS *.cc)
add_library(det_addon OBJECT ${addon_sources})
target_include_directories(det_addon SYSTEM PRIVATE ${modules}/node-api-headers/include ${modules}/node-addon-api)
target_compile_definitions(det_addon PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL
                                             NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS BUILDING_NODE_EXTENSION)

add_library(det SHARED $<TARGET_OBJECTS:det_addon> ${engine})
set_target_properties(det PROPERTIES PREFIX "" SUFFIX ".node" LINKER_LANGUAGE CXX NO_SONAME ON
                                     RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_link_libraries(det PRIVATE ${system_libraries})

if(WIN32)
  # Windows binds each import to a named file, here node.exe.
  set(imports ${CMAKE_CURRENT_BINARY_DIR}/node.lib)
  execute_process(COMMAND ${DET_ZIG} dlltool -m i386:x86-64 -d ${modules}/node-api-headers/def/node_api.def
                          -l ${imports} COMMAND_ERROR_IS_FATAL ANY)
  target_link_libraries(det PRIVATE ${imports})
elseif(APPLE)
  target_link_options(det PRIVATE -Wl,-undefined,dynamic_lookup -Wl,-dead_strip)
else()
  # The process may hold another copy of the C++ library, with which the addon's must not mix.
  target_link_options(det PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
