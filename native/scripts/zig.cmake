# A toolchain file for Zig's Clang, which brings the C and C++ libraries of every target.
# DET_ZIG is the program, and DET_ZIG_TARGET a target such as aarch64-linux-gnu.2.28.

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES DET_ZIG DET_ZIG_TARGET)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${DET_ZIG_TARGET})
if(DET_ZIG_TARGET MATCHES "windows")
  set(CMAKE_SYSTEM_NAME Windows)
elseif(DET_ZIG_TARGET MATCHES "macos")
  set(CMAKE_SYSTEM_NAME Darwin)
  # CMake insists on this program, which only an install step would run.
  set(CMAKE_INSTALL_NAME_TOOL true CACHE FILEPATH "")
else()
  set(CMAKE_SYSTEM_NAME Linux)
endif()

set(CMAKE_C_COMPILER ${DET_ZIG} cc -target ${DET_ZIG_TARGET})
set(CMAKE_CXX_COMPILER ${DET_ZIG} c++ -target ${DET_ZIG_TARGET})
set(CMAKE_CXX_ARCHIVE_CREATE "\"${DET_ZIG}\" ar qcs <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_FINISH "")
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)

# Zig compiles its C++ library at the first link with each set of flags, so CMake's probes must not link.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_COMPILER_ID_FLAGS_ALWAYS -c)
set(CMAKE_CXX_COMPILER_ID_FLAGS_ALWAYS -c)

# Zig would add debugging information.
set(CMAKE_C_FLAGS_INIT -g0)
set(CMAKE_CXX_FLAGS_INIT -g0)
set(CMAKE_EXE_LINKER_FLAGS_INIT -s)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -s)
