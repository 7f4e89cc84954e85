// Chooses among the instruction sets that the kernels were compiled for.
#pragma once

#include <string_view>
#include <vector>

#include "runtime/backend.h"

namespace det {

/// The paths that this processor can run, fastest first.
std::vector<const Backend*> usableCpuPaths();

/// The path called `name`, or the fastest when `name` is empty. Throws if this processor cannot run it.
const Backend& cpuPath(std::string_view name);

}  // namespace det
