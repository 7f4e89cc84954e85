// Convolution with a pixel in each lane, between maps that are stored in 16 bits.
//
// A task is a band of one image's vectors of pixels, with all their channels. It is either one product, or a
// depthwise layer with the pointwise ones before and after it, whose wide maps are never stored.
#include "cpu/planar/operands.h"
#include "kernels/kernels.h"

namespace det::planar {
namespace {

using convolution::Cut;
using convolution::kLine;

/// The pixels that are multiplied and finished together should stay in the first-level cache.
constexpr int64_t kRunFloats = 4 << 10;
/// A pointwise layer's band and the next should stay in the second-level cache. So should a depthwise layer's
/// band, and maps of that size do so from layer to layer.
constexpr int64_t kBandFloats = 48 << 10, kCachedFloats = 128 << 10;

/// The bands of one call, and where a task's arrays lie in its thread's scratch memory.
struct Layout {
  const Operands& call;
  const int64_t vectors = vectorsOf(call.sink.map), channels = call.layer.input.channels;
  const int64_t overlap = call.window.before() + call.window.after();
  /// For one vector of the output: about how much of the maps it reads and writes, and its floats after the
  /// product and after the depthwise layer.
  const int64_t traffic =
      call.window.phases() * strideOf(call.input.channels) + strideOf(call.sink.map.channels);
  const int64_t valueStride = call.sink.floats(), filteredStride = (roundUp(channels, kLanes) + 1) * kLanes;
  /// The vectors that are multiplied together.
  const int64_t run =
      kVectors * maximum<int64_t>(1, kRunFloats / (kVectors * (valueStride + strideOf(channels))));
  const Cut bands;
  /// Where a filter's taps leave fewer bands than threads, so many tasks each fill a band's window, and
  /// compute a piece of it.
  const int64_t pieces;
  /// The vectors of the longest band, and those of each phase that its window holds.
  const int64_t longest = divideUp(bands.units(), bands.blocks) * bands.unit, span = longest + overlap;
  /// An odd number of cache lines spreads the planes over the cache's sets.
  const int64_t phaseStride = span * kLanes,
                planeStride = (divideUp(call.window.phases() * phaseStride, kLine) | 1) * kLine;

  int64_t size = 0;
  const int64_t values = take(run * valueStride), words = take(run * strideOf(channels));
  const int64_t spare = take(maximum(call.source.spareFloats(), valueStride));
  const int64_t phases = takeForTaps(call.window.phases() * span * strideOf(call.input.channels));
  const int64_t masks =
      takeForTaps(divideUp(longest * call.window.columns() * sizeof(LaneSet), sizeof(float)));
  const int64_t planes = takeForTaps((call.depthwise ? kFilters : wordsOf(channels)) * planeStride + kLanes);
  const int64_t filtered = take(call.depthwise ? longest * filteredStride : 0);

  /// An image has so many `threads`.
  Layout(const Operands& call, int64_t threads)
      : call(call),
        bands(cut(threads)),
        pieces(call.depthwise || call.window.taps == 1
                   ? 1
                   : clamp<int64_t>(threads / bands.blocks, 1, vectors / bands.blocks)) {}

 private:
  int64_t take(int64_t floats) { return std::exchange(size, size + roundUp(floats, kLine)); }
  int64_t takeForTaps(int64_t floats) { return take(call.window.taps > 1 ? floats : 0); }

  /// A multiple of `shares` bands, of from `least` to about `most` vectors.
  Cut cutEvenly(int64_t least, int64_t most, int64_t shares) const {
    Cut cut(vectors, 1, most);
    cut.blocks = clamp<int64_t>(vectors / least, 1, roundUp(cut.blocks, shares));
    // Whole tiles, where the shares stay about equal.
    if (vectors >= 16 * kVectors * shares && cut.blocks * kVectors <= vectors) cut.unit = kVectors;
    return cut;
  }

  // What lies between two bands is read, and expanded, by both.
  Cut cut(int64_t threads) const {
    constexpr int64_t kShort = 4 * kVectors;
    if (call.depthwise) {
      const int64_t most = clamp(kCachedFloats / (traffic + filteredStride), 2 * overlap, 8 * overlap);
      return cutEvenly(maximum<int64_t>(divideUp(overlap, 2), 1), maximum(most, kShort + 1), threads);
    }
    // The pixels of a band share one norm, so these bands must not depend on the threads or the batch.
    if (call.window.taps > 1) return cutEvenly(kVectors, maximum(4 * overlap, kShort), 4);
    return cutEvenly(1, maximum(kBandFloats / traffic, kShort), threads);
  }
};

class Band {
 public:
  Band(const Layout& layout, int64_t task, int64_t piece, float* memory)
      : layout_(layout),
        call_(layout.call),
        window_(call_.window),
        image_(task / layout.bands.blocks),
        vectors_(layout.bands.block(task % layout.bands.blocks)),
        next_(layout.bands.block(task % layout.bands.blocks + 1)),
        held_{maximum<int64_t>(vectors_.begin - window_.before(), 0),
              minimum(vectors_.end + window_.after(), layout.vectors)},
        own_{piece * vectors_.size() / layout.pieces, (piece + 1) * vectors_.size() / layout.pieces},
        memory_(memory) {}

  void compute() { call_.depthwise ? computeBlock() : window_.taps > 1 ? computeTaps() : computePointwise(); }

 private:
  float* spare() const { return memory_ + layout_.spare; }
  LaneSet* masks() const { return reinterpret_cast<LaneSet*>(memory_ + layout_.masks); }

  /// The place of one of a phase's vectors in the window's first plane.
  float* placeOf(int phase, int64_t vector) const {
    return memory_ + layout_.planes + phase * layout_.phaseStride +
           (vector - vectors_.begin + window_.before()) * kLanes;
  }

  /// What the next band reads and writes.
  Upcoming foresee(int64_t steps) const {
    Upcoming upcoming(steps);
    if (layout_.traffic * layout_.vectors <= kCachedFloats || next_.size() <= 0 || layout_.pieces > 1)
      return upcoming;
    const auto inputOf = [&](int64_t vector) {
      return (vector + window_.after()) * kLanes * window_.phases() +
             (window_.stride - 1) * call_.input.width;
    };
    for (const Part& part : call_.source.parts())
      part.foresee(image_, {inputOf(next_.begin), inputOf(next_.end)}, upcoming);
    call_.sink.foresee(image_, next_, upcoming);
    return upcoming;
  }

  void write(Range some, float* values, int64_t stride) const {
    for (int64_t at = some.begin; at < some.end; ++at, values += stride)
      call_.sink.write(image_, vectors_.begin + at, values, spare());
  }

  /// Multiplies the band by the last filter. `read(some)` gives the patches of some of its vectors.
  template <class Read>
  void finish(const Read& read) const {
    const int64_t size = own_.end, run = layout_.run, panels = call_.product->layout.panels;
    float* values = memory_ + layout_.values;
    Upcoming upcoming = foresee(divideUp(vectors_.size(), kVectors) * panels);
    for (Range some{0, own_.begin}; some.end < size;) {
      // A lone vector would leave its tile mostly empty.
      some = {some.end, size - some.end == run + 1 ? size - 2 : minimum(some.end + run, size)};
      call_.product->compute(read(some), some.size(), {0, panels}, {values, kLanes, layout_.valueStride},
                             upcoming);
      write(some, values, layout_.valueStride);
    }
  }

  void computePointwise() const {
    finish([&](Range some) {
      const Range vectors{vectors_.begin + some.begin, vectors_.begin + some.end};
      return Patches::of(
          call_.source.read(image_, window_.phase(0), vectors, memory_ + layout_.words, spare()));
    });
  }

  /// Finds the masks, and writes zeros where so many planes lie outside the map.
  void openWindow(int64_t planes) const {
    window_.findMasks(vectors_, masks());
    for (const Range outside : {Range{vectors_.begin - window_.before(), held_.begin},
                                Range{held_.end, vectors_.end + window_.after()}}) {
      for (int phase = 0; phase < window_.phases(); ++phase) {
        for (int64_t at = outside.begin; at < outside.end; ++at) {
          for (int64_t plane = 0; plane < planes; ++plane)
            store(placeOf(phase, at) + plane * layout_.planeStride, Floats{});
        }
      }
    }
  }

  void readPhases() {
    float* memory = memory_ + layout_.phases;
    const int64_t stride = layout_.span * strideOf(call_.input.channels);
    const bool isSplit = window_.stride == 2 && call_.source.split(image_, held_, memory, stride);
    for (int phase = 0; phase < window_.phases(); ++phase, memory += stride) {
      phases_[phase] = isSplit ? Encoded::of(memory, call_.input.channels)
                               : call_.source.read(image_, window_.phase(phase), held_, memory, spare());
    }
  }

  /// Fills the window with words that share one norm, and gives it.
  float fillWindow() {
    const int64_t words = wordsOf(layout_.channels), planeStride = layout_.planeStride;
    openWindow(words);
    // A patch then has under twice a filter's L2 norm, so no sum overflows.
    const float room = maximum(kHeadroom, float(window_.taps) / 1.96f);
    const bool mayBeImage = window_.stride == 2 && call_.source.parts().size() == 1;
    if (const auto colours = mayBeImage ? call_.source.parts()[0].colours(image_) : std::nullopt) {
      const float norm = colours->largestNorm(held_) * room;
      colours->round(held_, norm, placeOf(0, held_.begin), planeStride, layout_.phaseStride);
      return norm;
    }
    readPhases();
    const auto forEachVector = [&](const auto& body) {
      for (int phase = 0; phase < window_.phases(); ++phase) {
        const Encoded pixels = phases_[phase];
        float* to = placeOf(phase, held_.begin);
        for (int64_t at = 0, count = held_.size(); at < count; ++at) body(pixels + at, to + at * kLanes);
      }
    };
    Ints most{};
    forEachVector(
        [&](const Encoded& pixels, float*) { most = maximum(most, magnitudeOf(load(pixels.norms))); });
    const float norm = largestMagnitude(most) * room;
    forEachVector([=, inverse = 1 / norm](const Encoded& pixels, float* to) {
      rescale(pixels.words, words, load(pixels.norms) * inverse, to, planeStride);
    });
    return norm;
  }

  void computeTaps() {
    float norms[kLanes];
    store(norms, splat(fillWindow()));
    Tap taps[kMaxTaps * kMaxTaps];
    window_.findTaps(layout_.phaseStride, taps);
    const int columns = window_.columns();
    finish([&](Range some) {
      return Patches{{placeOf(0, vectors_.begin + some.begin), layout_.planeStride, kLanes},
                     norms,
                     0,
                     taps,
                     masks() + some.begin * columns,
                     columns};
    });
  }

  /// Writes some channels of one phase as planes of floats.
  void decode(const Encoded pixels, const Range channels, const Planes<float> to, Upcoming& upcoming) const {
    for (int64_t at = 0, count = held_.size(); at < count; ++at) {
      upcoming.step();
      const Floats unit = unitOf(load((pixels + at).norms));
      for (int64_t channel = 0; channel < channels.size(); channel += 2) {
        const Floats words = load((pixels + at).words + (channels.begin + channel) / 2 * kLanes);
        store(to.data + channel * to.planeStride + at * kLanes, firstOfPair(words) * unit);
        store(to.data + (channel + 1) * to.planeStride + at * kLanes, secondOfPair(words) * unit);
      }
    }
  }

  /// Like `decode`, for the expansion's outputs.
  void expand(const Encoded& pixels, Range channels, const Planes<float>& to, Upcoming& upcoming) const {
    const int64_t panel = channels.begin / kFilters, count = held_.size();
    call_.expansion->compute(Patches::of(pixels), count, {panel, panel + 1}, to, upcoming);
    // The padding must be zeros, where the expansion gave its bias.
    const bool hasGaps = window_.stride == 2 && (call_.input.width | call_.input.height) % 2 == 1;
    for (int64_t at = hasGaps ? 0 : count - 1; at < count; ++at) {
      const Ints isPixel = load((pixels + at).norms) != 0;
      if (!any(~isPixel)) continue;
      for (int plane = 0; plane < kFilters; ++plane) {
        float* values = to.data + plane * to.planeStride + at * kLanes;
        store(values, loadOnly(toLaneSet(isPixel), values));
      }
    }
  }

  void computeBlock() {
    const int64_t channels = layout_.channels, stride = layout_.filteredStride;
    float *filtered = memory_ + layout_.filtered, *words = memory_ + layout_.words;
    openWindow(kFilters);
    readPhases();
    const int64_t steps = window_.phases() * divideUp(channels, kFilters) *
                          divideUp(held_.size(), call_.expansion ? kVectors : 1);
    Upcoming upcoming = call_.product ? Upcoming(steps) : foresee(steps);
    for (int64_t first = 0; first < channels; first += kFilters) {
      const Range some{first, minimum(channels, first + kFilters)};
      for (int phase = 0; phase < window_.phases(); ++phase) {
        const Planes<float> to{placeOf(phase, held_.begin), layout_.planeStride, kLanes};
        call_.expansion ? expand(phases_[phase], some, to, upcoming)
                        : decode(phases_[phase], some, to, upcoming);
      }
      call_.depthwise->compute(
          window_, {placeOf(0, vectors_.begin), layout_.planeStride, layout_.phaseStride, masks()},
          vectors_.size(), some, {filtered + first * kLanes, kLanes, stride});
    }
    if (!call_.product) return write({0, vectors_.size()}, filtered, stride);
    finish([&](Range some) {
      float* to = words;
      for (int64_t at = some.begin; at < some.end; ++at, to += strideOf(channels))
        store(to + wordsOf(channels) * kLanes, encode(filtered + at * stride, channels, to));
      return Patches::of(Encoded::of(words, channels));
    });
  }

  const Layout& layout_;
  const Operands& call_;
  const Window window_;
  const int64_t image_;
  /// The band's vectors, the next band's, and those of each phase that lie under this one and within the map.
  const Range vectors_, next_, held_;
  /// The task's piece, counted from the band's start.
  const Range own_;
  float* const memory_;
  Encoded phases_[kMaxStride * kMaxStride] = {};
};

}  // namespace
}  // namespace det::planar

namespace det::kernels {

/// A packed pointwise filter?, a depthwise filter [C, R, S, 1]?, a packed filter?, a residual?, the depthwise
/// bias?, scale [1]?, shift [1]?, then the input's parts → y. With the attribute `pools`, max pooling takes
/// the depthwise filter's place. Without either there is only the second packed filter, and otherwise both
/// are pointwise.
///
/// Each of the first four inputs has one of the `activations`. The scale and the shift follow the last, and a
/// residual without an activation follows them.
///
/// The residual, each part and y are floats [N, H, W, C], or i32 as planar/map.h describes. Attributes: the
/// geometry, `input` (H, W, C), `output` (OH, OW, K), `residual` and `parts` (each one's first channel, its
/// channels, and the times that its size is doubled).
void planarConvolution(const Call& call) {
  const planar::Operands operands(call);
  if (operands.batch == 0 || operands.sink.map.pixels() == 0) return;
  const planar::Layout layout(operands, divideUp(call.device->threads(), operands.batch));
  call.device->parallelFor(operands.batch * layout.bands.blocks * layout.pieces,
                           [&](int64_t task, int thread) {
                             planar::Band(layout, task / layout.pieces, task % layout.pieces,
                                          call.device->scratch<float>(thread, layout.size))
                                 .compute();
                           });
}

}  // namespace det::kernels
