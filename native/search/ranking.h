// Puts the boxes of several hierarchies in one order.
#pragma once

#include <span>

#include "search/regions.h"

namespace det::search {

/// A box that overlaps a better one by more than this many hundredths of their union is a near copy.
constexpr int kNearCopyPercent = 80;

/// The best `count` different boxes. A box ranks by its place from the top of its hierarchy, times a
/// pseudo-random fraction that keeps the large ones from all coming first, times its elongation, since
/// slivers are seldom objects. Near copies go behind the rest.
std::vector<Box> rank(std::span<const std::vector<Box>> hierarchies, size_t count);

}  // namespace det::search
