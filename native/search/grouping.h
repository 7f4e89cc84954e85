// Selective Search's hierarchical grouping.
#pragma once

#include "search/regions.h"

namespace det::search {

/// Merges the two most similar neighbours until one region is left. Returns the boxes of the first regions
/// and then that of each merger, so the last is the whole image.
std::vector<Box> group(const RegionGraph& graph, Strategy strategy);

}  // namespace det::search
