// The build compiles the kernels once for each instruction set, with this file ahead of every source.
//
// It moves the kernels into a namespace of the path's own, so that the linker cannot give one path another's
// copy of a function. Only the inline functions of the headers below and of the standard library are shared.
// Of those a linker keeps the first copy, so CMakeLists.txt links the paths with the plainest first.
#pragma once

#include "cpu/device.h"
#include "runtime/backend.h"

namespace DET_PATH_NAMESPACE {
using namespace det;
}

#define det DET_PATH_NAMESPACE
