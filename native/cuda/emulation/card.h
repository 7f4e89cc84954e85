// What the emulated card tells the rest of the emulation.
#pragma once

namespace det::emulation {

/// Whether an address lies in a block of device or pinned memory.
bool isGlobalMemory(const void* address);

}  // namespace det::emulation
