// Makes the emulated card compute one kernel wrongly, to show that the self-check notices.
#pragma once

#include <cstdlib>
#include <string_view>

#include "cuda/device.h"
#include "runtime/backend.h"

namespace det::emulation {

/// The kernel that DET_SPOILT_KERNEL names now, or an empty name.
inline std::string_view spoiltKernel() {
  const char* setting = std::getenv("DET_SPOILT_KERNEL");
  return setting ? setting : "";
}

/// Changes one word in sixteen to 0, or to 1 if it is 0. Either is a valid index and a finite float.
inline void spoil(const Operand& output) {
  auto* words = static_cast<uint32_t*>(output.data);
  for (int64_t at = 0; at < output.bytes() / 4; at += 16) words[at] = !words[at];
}

/// `kernel`, whose outputs are spoilt afterwards if it is the named one.
inline NamedKernel spoilIfNamed(NamedKernel kernel) {
  if (kernel.name != spoiltKernel()) return kernel;
  static Kernel original;
  original = kernel.run;
  return {kernel.name, [](const Call& call) {
            original(call);
            if (call.device->rehearsing) return;
            for (const Operand& output : call.outputs)
              enqueue(call.device->stream, [output] { spoil(output); });
          }};
}

}  // namespace det::emulation
