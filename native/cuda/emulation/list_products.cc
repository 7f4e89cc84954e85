// Prints what each matrix product of the convolutions asks of a multiprocessor, as lines of JSON for
// tools/gpu/resources.mjs. Machine code does not record these figures.
#include <cstdio>
#include <utility>

#include "cuda/convolution/product.h"

namespace det::convolution {

template <Algorithm kAlgorithm, int... kTile>
void print(std::integer_sequence<int, kTile...>) {
  const auto printOne = []<class P>(P, int tile) {
    std::printf(R"({"algorithm":%d,"tile":%d,"rows":%d,"columns":%d,"sharedBytes":%d,"blocksEach":%d,)"
                R"("byWarpgroups":%d,"isFloat32":%d})"
                "\n",
                int(kAlgorithm), tile, P::kRows, P::kColumns, P::kSharedBytes, P::kBlocksEach,
                P::kByWarpgroups, kAlgorithm == Algorithm::f32);
  };
  (printOne(Product<kAlgorithm, kTile, LineRows>{}, kTile), ...);
}

}  // namespace det::convolution

int main() {
  using namespace det::convolution;
  constexpr std::make_integer_sequence<int, kTileCount> tiles;
  print<Algorithm::f32>(tiles), print<Algorithm::f16>(tiles), print<Algorithm::bf16>(tiles);
}
