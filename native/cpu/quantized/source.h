// Gathers the lines of a quantized convolution's input, as bytes with their padding.
//
// The input is never stored as a whole. It is some parts side by side, each of which is a range of another
// map's channels. So a concatenation, a split and a nearest-neighbour resize cost no pass of their own.
#pragma once

#include <numeric>
#include <vector>

#include "cpu/convolution/partition.h"
#include "cpu/quantized/filter.h"

namespace det::quantized {

using convolution::Map;
using convolution::Range;
using convolution::Window;

/// Some channels of a map of floats or of bytes.
struct Part {
  const float* floats = nullptr;
  const uint8_t* bytes = nullptr;
  Map map{};
  int64_t channels = 0;

  /// Of the input `index`, which is [batch, any, any, any].
  static Part of(const Call& call, size_t index, int64_t batch, double first, double count) {
    const auto cut = [&](const auto& array) {
      Part part{.map = convolution::mapOf(array)};
      const int64_t start = checkedInteger(first, 0, part.map.channels - 1, "a part's first channel");
      part.channels = checkedInteger(count, 1, part.map.channels - start, "a part's channels");
      const auto* data = array.size > 0 ? array.data + start : array.data;
      if constexpr (sizeof *data == 1) {
        part.bytes = data;
      } else {
        part.floats = data;
      }
      return part;
    };
    const std::initializer_list<int64_t> shape{batch, kAny, kAny, kAny};
    return call.has(index) && call.inputs[index].dtype == DType::u8 ? cut(call.input<uint8_t>(index, shape))
                                                                    : cut(call.input<float>(index, shape));
  }
};

/// Along one axis, gathered place i holds the input at i × step − padding.
struct GatheredAxis {
  int64_t step, padding;
  /// In gathered places: from one patch to the next, and across one.
  int64_t stride, span;

  /// With one tap, what the stride passes over is not gathered.
  explicit GatheredAxis(const Window& window)
      : step(window.taps == 1 ? window.stride : 1),
        padding(window.padding),
        stride(window.stride / step),
        span((window.taps - 1) * window.dilation + 1) {}

  int64_t places(int64_t patches) const { return (patches - 1) * stride + span; }
  int64_t source(int64_t place) const { return place * step - padding; }
};

class Source {
 public:
  /// A gathered line may be written, and read, this many bytes past its end.
  static constexpr int64_t kSlack = sizeof(Bytes);

  const GatheredAxis down, across;
  const int64_t channels, places;

  Source(const convolution::Layer& layer, std::vector<Part> parts, Grid grid)
      : down(layer.geometry.y),
        across(layer.geometry.x),
        channels(layer.input.channels),
        places(across.places(layer.output.width)),
        input_(layer.input),
        parts_(std::move(parts)),
        inside_(convolution::inside(-across.padding, across.step, places, input_.width)),
        isFlat_(parts_.size() == 1 && parts_[0].map.channels == channels && across.step == 1 &&
                parts_[0].map.width == input_.width),
        period_(isFlat_ && channels < kSlack ? std::lcm(channels, kSlack) : channels),
        factors_(period_ + kSlack),
        zeros_(period_ + kSlack),
        padding_(channels) {
    for (int64_t first = 0; first < period_; first += channels) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        factors_[first + channel] = 1 / grid.steps[channel];
        zeros_[first + channel] = padding_[channel] = zeroByte(grid.zeros[channel]);
      }
    }
  }

  int64_t lineBytes() const { return places * channels; }

  void gatherLine(int64_t image, int64_t place, uint8_t* line) const {
    const int64_t y = down.source(place);
    const Range inside = y >= 0 && y < input_.height ? inside_ : Range{0, 0};
    if (inside.size() > 0) gatherPixels(image, y, line + inside.begin * channels);
    for (const Range outside : {Range{0, inside.begin}, Range{inside.end, places}}) {
      for (int64_t at = outside.begin; at < outside.end; ++at)
        memcpy(line + at * channels, padding_.data(), channels);
    }
    if constexpr (kValueBias != 0) {
      for (uint8_t& value : std::span(line, lineBytes())) value ^= kValueBias;
    }
  }

 private:
  /// Rounds `count` values, whose grid starts at `first`. It writes whole lane groups.
  DET_INLINE void round(const float* from, int64_t count, int64_t first, uint8_t* to) const {
    const float *factors = factors_.data() + first, *zeros = zeros_.data() + first;
    const auto scaled = [&](int64_t at, int64_t left = kLanes) {
      return load(from + at, left) * load(factors + at) + load(zeros + at);
    };
    int64_t at = 0;
    for (; at + kSlack <= count; at += kSlack) {
      const Bytes bytes =
          toBytes(scaled(at), scaled(at + kLanes), scaled(at + 2 * kLanes), scaled(at + 3 * kLanes));
      memcpy(to + at, &bytes, sizeof bytes);
    }
    for (; at < count; at += kLanes) {
      const Floats values = scaled(at, count - at);
      const Bytes bytes = toBytes(values, values, values, values);
      if (at + kLanes <= count || parts_.size() == 1) {
        memcpy(to + at, &bytes, kLanes);
      } else {
        memcpy(to + at, &bytes, count - at);
      }
    }
  }

  /// Calls `copy(offset in the part, place in the line)` for each pixel that is no padding.
  template <class Copy>
  DET_INLINE void forEachPixel(const Map& map, int64_t start, uint8_t* to, const Copy& copy) const {
    const int64_t width = input_.width, step = across.step, stride = channels;
    int64_t x = across.source(inside_.begin);
    const auto each = [&](const auto& column) __attribute__((always_inline)) {
      for (int64_t left = inside_.size(), size = map.channels; left > 0; --left, x += step, to += stride)
        copy(start + column() * size, to);
    };
    if (map.width == width) return each([&] { return x; });
    if (2 * map.width == width) return each([&] { return x >> 1; });
    each([&] { return x * map.width / width; });
  }

  /// Copies in the widest moves that divide the part's channels.
  template <int64_t kMove = sizeof(Bytes)>
  void copyBytes(const Part& part, int64_t start, uint8_t* to) const {
    if constexpr (kMove > 1) {
      if (part.channels % kMove != 0) return copyBytes<kMove / 2>(part, start, to);
    }
    forEachPixel(part.map, start, to,
                 [bytes = part.bytes, count = part.channels](int64_t from, uint8_t* pixel) {
                   for (int64_t at = 0; at < count; at += kMove) {
                     memcpy(pixel + at, bytes + from + at, kMove);
                     // GCC would otherwise call memcpy for each pixel.
                     asm("");
                   }
                 });
  }

  void gatherPixels(int64_t image, int64_t y, uint8_t* to) const {
    int64_t first = 0;
    for (const Part& part : parts_) {
      const int64_t start = part.map.offset(image, y * part.map.height / input_.height, 0);
      const int64_t values = inside_.size() * channels;
      if (isFlat_ && part.bytes) {
        memcpy(to, part.bytes + start, values);
      } else if (isFlat_) {
        for (int64_t at = 0; at < values; at += period_)
          round(part.floats + start + at, minimum(period_, values - at), 0, to + at);
      } else if (part.bytes) {
        copyBytes(part, start, to + first);
      } else {
        forEachPixel(part.map, start, to + first, [&](int64_t from, uint8_t* pixel) {
          round(part.floats + from, part.channels, first, pixel);
        });
      }
      first += part.channels;
    }
  }

  const Map input_;
  const std::vector<Part> parts_;
  const Range inside_;
  /// Whether a gathered line has the values of one part's line, in their order.
  const bool isFlat_;
  /// With few channels, the grid is repeated until it fills whole vectors of bytes.
  const int64_t period_;
  std::vector<float> factors_, zeros_;
  std::vector<uint8_t> padding_;
};

}  // namespace det::quantized
