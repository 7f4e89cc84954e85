#include "cpu/planar/product.h"

namespace det::planar {
namespace {

/// Adds one tap's products, and moves `panel` past its words.
template <int kCount, class Read>
DET_INLINE void addWords(Ints (&sums)[kFilters][kCount], const Planes<const float>& from, int64_t words,
                         const float*& panel, const Read& read) {
  const float *at = from.data, *end = panel + words * kFilters;
  do {
    Floats pixels[kCount];
    DET_UNROLL
    for (int vector = 0; vector < kCount; ++vector)
      pixels[vector] = read(vector, at + vector * from.vectorStride);
    DET_UNROLL
    for (int filter = 0; filter < kFilters; ++filter) {
      const Floats weights = convolution::broadcast(panel[filter], std::make_index_sequence<kLanes>());
      convolution::multiplyAddRow<Int16>(sums[filter], weights, pixels);
    }
    at += from.planeStride;
  } while ((panel += kFilters) != end);
}

/// Computes tiles of kCount vectors, which cover `vectors`.
template <int kCount, bool kHasTaps, class Function>
__attribute__((noinline)) void multiplyTiles(const Product& product, const Patches patches, Range vectors,
                                             Range panels, const Planes<float> to, Upcoming& upcoming,
                                             Function function) {
  const FilterLayout layout = product.layout;
  const float* first = product.packed + panels.begin * layout.panelSize();
  for (int64_t tile = vectors.begin; tile < vectors.end; tile += kCount) {
    const float *panel = first, *words = patches.words.data + tile * patches.words.vectorStride;
    float* plane = to.data + tile * to.vectorStride;
    for (int64_t left = panels.size(); left > 0; --left, panel += 2 * kFilters) {
      upcoming.step();
      Ints sums[kFilters][kCount] = {};
      if constexpr (kHasTaps) {
        const Tap* tap = patches.taps;
        do {
          LaneSet masks[kCount];
          DET_UNROLL
          for (int vector = 0; vector < kCount; ++vector)
            masks[vector] = patches.masks[(tile + vector) * patches.columns + tap->column];
          addWords(sums, {words + tap->offset, patches.words.planeStride, kLanes}, layout.words, panel,
                   [&](int vector, const float* from) { return loadOnly(masks[vector], from); });
        } while (++tap != patches.taps + layout.taps);
      } else {
        addWords(sums, {words, kLanes, patches.words.vectorStride}, layout.words, panel,
                 [](int, const float* from) { return load(from); });
      }
      Floats norms[kCount];
      DET_UNROLL
      for (int vector = 0; vector < kCount; ++vector)
        norms[vector] = load(patches.norms + (tile + vector) * patches.normStride);
      DET_UNROLL
      for (int filter = 0; filter < kFilters; ++filter, plane += to.planeStride) {
        const float unit = panel[filter], bias = panel[kFilters + filter];
        DET_UNROLL
        for (int vector = 0; vector < kCount; ++vector) {
          const Floats sum = convert<Floats>(sums[filter][vector]) * unit;
          store(plane + vector * to.vectorStride, function(sum * norms[vector] + bias));
        }
      }
    }
  }
}

template <bool kHasTaps, int kCount = kVectors, class Function>
void multiply(const Product& product, const Patches& patches, Range vectors, Range panels,
              const Planes<float>& to, Upcoming& upcoming, Function function) {
  int64_t rest = vectors.size() % kCount;
  // Two tiles of two vectors are quicker than one of three and a lone vector.
  if (kCount == 3 && rest == 1 && vectors.size() > 1) rest = 4;
  const int64_t end = vectors.end - rest;
  if (end > vectors.begin)
    multiplyTiles<kCount, kHasTaps>(product, patches, {vectors.begin, end}, panels, to, upcoming, function);
  if constexpr (kCount > 1) {
    if (rest > 0)
      multiply<kHasTaps, kCount - 1>(product, patches, {end, vectors.end}, panels, to, upcoming, function);
  }
}

}  // namespace

void Product::compute(const Patches& patches, int64_t vectors, Range panels, const Planes<float>& to,
                      Upcoming& upcoming) const {
  withFunction(activation, [&](auto function) {
    patches.taps ? multiply<true>(*this, patches, {0, vectors}, panels, to, upcoming, function)
                 : multiply<false>(*this, patches, {0, vectors}, panels, to, upcoming, function);
  });
}

}  // namespace det::planar
