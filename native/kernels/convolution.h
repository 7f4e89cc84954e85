// The convolution kernels' attributes and operands, read and checked in the same way for every device.
//
// Activations are [N, H, W, C] and filters [K, R, S, C / groups]. The attributes `kernel`, `stride`,
// `padding`, `dilation` (each vertical, then horizontal) and `groups` describe the forward convolution,
// whatever the direction. `padding` is the top and left; the output's size implies the rest.
#pragma once

#include "kernels/epilogue.h"
#include "runtime/call.h"

namespace det::convolution {

enum class Direction { forward, dataGradient, filterGradient };

/// How the filter moves along one axis.
struct Window {
  int64_t taps, stride, padding, dilation;
};

struct Geometry {
  Window y, x;
  int64_t groups;
  /// C and K: the channels of the forward convolution's input and output.
  int64_t channels, filters;

  DET_INLINE int64_t taps() const { return y.taps * x.taps; }
  DET_INLINE int64_t groupChannels() const { return channels / groups; }
  DET_INLINE int64_t groupFilters() const { return filters / groups; }
  /// The values in one of the K filters.
  DET_INLINE int64_t filterSize() const { return taps() * groupChannels(); }
};

/// The shape of one image of a batch.
struct Map {
  int64_t height, width, channels;

  DET_INLINE int64_t pixels() const { return height * width; }
  DET_INLINE int64_t size() const { return pixels() * channels; }
  DET_INLINE int64_t offset(int64_t image, int64_t y, int64_t x) const {
    return ((image * height + y) * width + x) * channels;
  }
  DET_INLINE bool contains(int64_t y, int64_t x) const { return y >= 0 && y < height && x >= 0 && x < width; }
};

// These limits keep all index arithmetic far from overflow.
constexpr int64_t kMaxExtent = int64_t(1) << 28;
constexpr int64_t kMaxStride = 1024;
constexpr double kMaxValues = 0x1p40;

inline Map checkedMap(double height, double width, double channels) {
  require(height * width * channels <= kMaxValues, "the feature map is too large");
  return {checkedInteger(height, 0, kMaxExtent, "the height"),
          checkedInteger(width, 0, kMaxExtent, "the width"),
          checkedInteger(channels, 1, kMaxExtent, "the number of channels")};
}

template <class Images>
Map mapOf(const Images& images) {
  return checkedMap(images.shape[1], images.shape[2], images.shape[3]);
}

inline int64_t readGroups(const Attributes& attributes) {
  return attributes.integer("groups", 1, kMaxExtent);
}

inline Window readWindow(const Attributes& attributes, int axis, double taps) {
  return {checkedInteger(taps, 1, kMaxExtent, "kernel"),
          checkedInteger(attributes.list("stride", 2)[axis], 1, kMaxStride, "stride"),
          checkedInteger(attributes.list("padding", 2)[axis], 0, kMaxExtent, "padding"),
          checkedInteger(attributes.list("dilation", 2)[axis], 1, kMaxExtent, "dilation")};
}

inline Geometry readGeometry(const Attributes& attributes, std::span<const double> kernel, double channels,
                             double filters) {
  const Geometry geometry{readWindow(attributes, 0, kernel[0]), readWindow(attributes, 1, kernel[1]),
                          readGroups(attributes),
                          checkedInteger(channels, 1, kMaxExtent, "the number of channels"),
                          checkedInteger(filters, 1, kMaxExtent, "the number of filters")};
  require(geometry.channels % geometry.groups == 0 && geometry.filters % geometry.groups == 0,
          "groups must divide the input's and the output's channels");
  require(kernel[0] * kernel[1] * filters * geometry.groupChannels() <= kMaxValues,
          "the filter is too large");
  return geometry;
}

/// A forward convolution's whole shape, without the batch size.
struct Layer {
  Geometry geometry;
  Map input, output;
};

inline Layer readLayer(const Attributes& attributes, const Map& input, const Map& output) {
  return {readGeometry(attributes, attributes.list("kernel", 2), input.channels, output.channels), input,
          output};
}

/// The attributes of planConvolution.
struct PlanRequest {
  Layer layer;
  Direction direction;
  /// Whether the products may be of 16-bit values.
  bool reduced;
};

inline PlanRequest readPlanRequest(const Attributes& attributes) {
  const auto map = [&](std::string_view name) {
    const auto shape = attributes.list(name, 3);
    return checkedMap(shape[0], shape[1], shape[2]);
  };
  return {readLayer(attributes, map("input"), map("output")),
          Direction(attributes.integer("direction", 0, 2)), attributes.integer("reduced", 0, 1) == 1};
}

/// The operands of packFilter. The device checks the packed size, which depends on its algorithm.
struct Packing {
  Geometry geometry;
  Direction direction;
  const float* filter;
  Array<uint8_t> packed;
};

inline Packing readPacking(const Call& call) {
  const auto filter = call.input<float>(0, {kAny, kAny, kAny, kAny});
  const double kernel[] = {double(filter.shape[1]), double(filter.shape[2])};
  const double channels = double(filter.shape[3]) * readGroups(call.attributes);
  return {readGeometry(call.attributes, kernel, channels, filter.shape[0]),
          Direction(call.attributes.integer("direction", 0, 1)), filter.data,
          call.output<uint8_t>(0, {kAny})};
}

/// The operands of convolution or of convolutionDataGradient, either of which turns a source into a target.
struct Pass : Layer {
  Direction direction;
  int64_t batch;
  InputMap source;
  Array<const uint8_t> packed;
  Epilogue epilogue;
  /// When present, the batch is this many equal segments, and each value is how many of a segment's images
  /// to compute. The others become zeros.
  Array<const int32_t> counts;
  /// Null, or [N, height, width] of the target. Where it is zero, an algorithm may write zeros.
  const float* needed;
#if DET_LANES > 1
  /// If not null, it takes the place of `source`.
  const class JoinedMaps* joined = nullptr;
#endif

  DET_INLINE const Map& sourceMap() const { return direction == Direction::forward ? input : output; }
  DET_INLINE const Map& targetMap() const { return direction == Direction::forward ? output : input; }
};

/// Whether `image` is one of those that the pass's counts ask for.
DET_INLINE bool isCounted(const Array<const int32_t>& counts, int64_t batch, int64_t image) {
  if (counts.size == 0) return true;
  const int64_t segment = batch / counts.size;
  return image % segment < counts.data[image / segment];
}

/// The source has `moreChannels` besides those of the first input.
inline Pass readPass(const Call& call, Direction direction, int64_t moreChannels = 0) {
  const auto source = storedInput(call, 0, {kAny, kAny, kAny, kAny});
  const int64_t batch = source.shape[0];
  const auto target = storedOutput(call, 0, {batch, kAny, kAny, kAny});
  const Map from = checkedMap(source.shape[1], source.shape[2], source.shape[3] + moreChannels);
  const Map to = mapOf(target);
  const auto likeTarget = [&](size_t index) {
    return toMap(storedOptional(call, index, {batch, to.height, to.width, to.channels}));
  };
  const auto counts = call.optional<int32_t>(5, {kAny});
  require(!call.has(5) || batch == 0 || (counts.size > 0 && batch % counts.size == 0),
          "the number of counts must divide the batch size");
  return {direction == Direction::forward ? readLayer(call.attributes, from, to)
                                          : readLayer(call.attributes, to, from),
          direction,
          batch,
          toMap(source),
          call.input<uint8_t>(1, {kAny}),
          {toMap(target), call.optional<float>(2, {to.channels}).data, likeTarget(3), likeTarget(4),
           Activation(call.attributes.integer("activation", 0, int(kLastActivation))),
           call.attributes.integer("lateResidual", 0, 1) == 1},
          counts,
          call.optional<float>(6, {batch, to.height, to.width}).data};
}

/// The operands of convolutionFilterGradient.
struct FilterGradient : Layer {
  int64_t batch;
  InputMap x, dy;
  float* dw;
};

inline FilterGradient readFilterGradient(const Call& call) {
  const auto x = storedInput(call, 0, {kAny, kAny, kAny, kAny});
  const auto dy = storedInput(call, 1, {x.shape[0], kAny, kAny, kAny});
  const Layer layer = readLayer(call.attributes, mapOf(x), mapOf(dy));
  const Geometry& geometry = layer.geometry;
  const auto dw =
      call.output<float>(0, {geometry.filters, geometry.y.taps, geometry.x.taps, geometry.groupChannels()});
  return {layer, x.shape[0], toMap(x), toMap(dy), dw.data};
}

}  // namespace det::convolution
