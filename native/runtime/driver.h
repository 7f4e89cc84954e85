// Asks NVIDIA's driver itself, where the plug-in is missing or cannot work with it.
#pragma once

namespace det {

/// Whether a driver of any version offers this process a card. False if CUDA_VISIBLE_DEVICES hides them all.
bool driverSeesCard();

}  // namespace det
