// Selective Search (Uijlings, van de Sande, Gevers and Smeulders, 2013), in the paper's fast mode.
#pragma once

#include "cpu/device.h"
#include "search/regions.h"

namespace det::search {

/// The largest image. Products of an area and a percentage then fit 32 bits.
constexpr int kMaxPixels = 1 << 22;

/// How many threads one image can keep busy: one for each segmentation.
constexpr int kMaxThreads = 4;

/// Up to `count` different boxes that may hold objects, best first. They do not depend on the number of
/// threads. The image has from 1 to `kMaxPixels` pixels.
std::vector<Box> selectiveSearch(Image image, size_t count, Device& device);

}  // namespace det::search
