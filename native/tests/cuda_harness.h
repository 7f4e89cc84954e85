// Lets the harness run kernels through a CUDA plug-in, real or emulated.
#pragma once

#include "runtime/backend.h"

namespace det::test {

/// The plug-in that DET_CUDA_PLUGIN names, or without that, each CPU path that this processor has.
std::vector<const Backend*> backendsUnderTest();

/// Runs a call whose operands are on the host as a program of its own. Each operand gets a block of exactly
/// its size, so that a sanitizer sees any step outside it.
void runOnGpu(const Backend& backend, std::string_view kernel, const Call& call);

}  // namespace det::test
