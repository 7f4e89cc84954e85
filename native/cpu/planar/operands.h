// The operands and attributes of planarConvolution, read and checked.
#pragma once

#include "cpu/planar/depthwise.h"
#include "cpu/planar/product.h"
#include "cpu/planar/sink.h"

namespace det::planar {

class Operands {
 public:
  const int64_t batch;
  const Map input;
  const Sink sink;
  /// The one that the geometry describes: the depthwise layer if there is one.
  const convolution::Layer layer;
  const Window window;
  const Source source;
  const std::optional<Product> expansion;
  const std::optional<Depthwise> depthwise;
  const std::optional<Product> product;

  explicit Operands(const Call& call)
      : batch(call.outputs.empty() || call.outputs[0].shape.empty() ? 0 : call.outputs[0].shape[0]),
        input(readMap(call, "input")),
        sink(readSink(call)),
        layer(readLayer(call)),
        window(layer),
        source(input, readParts(call)),
        expansion(readProduct(call, kExpansion, 1, input.channels, layer.input.channels)),
        depthwise(readDepthwise(call)),
        product(readProduct(call, kProduct, depthwise ? 1 : layer.geometry.taps(), layer.input.channels,
                            sink.map.channels)) {
    require(depthwise || (product && !expansion), "the layers do not make a planar convolution");
  }

 private:
  /// The first four are also the places of their `activations`.
  enum Input { kExpansion, kDepthwise, kProduct, kResidual, kDepthwiseBias, kScale, kShift, kFirstPart };

  static Map readMap(const Call& call, std::string_view name) {
    const auto shape = call.attributes.list(name, 3);
    return convolution::checkedMap(shape[0], shape[1], shape[2]);
  }

  static Activation readActivation(const Call& call, Input index) {
    const double code = call.attributes.list("activations", 4)[index];
    return Activation(checkedInteger(code, 0, int(kLastActivation), "activations"));
  }

  static bool pools(const Call& call) { return call.attributes.integer("pools", 0, 1, 0); }

  Sink readSink(const Call& call) const {
    const Map map = readMap(call, "output");
    Sink result{map, nullptr, !call.outputs.empty() && call.outputs[0].dtype == DType::i32};
    result.data = result.isEncoded
                      ? call.outputBits(0, {batch, vectorsOf(map), wordsOf(map.channels) + 1, kLanes}).data
                      : call.output<float>(0, {batch, map.height, map.width, map.channels}).data;
    if (call.has(kScale)) result.scale = *call.input<float>(kScale, {1}).data;
    if (call.has(kShift)) result.shift = *call.input<float>(kShift, {1}).data;
    if (call.has(kResidual)) {
      result.residual.emplace(call, kResidual, batch, map, call.attributes.list("residual", 3));
      require(result.residual->channels() == map.channels, "the residual's channels are not the output's");
      result.activation = readActivation(call, kResidual);
    }
    return result;
  }

  convolution::Layer readLayer(const Call& call) const {
    Map from = input, to = sink.map;
    const int64_t groups = convolution::readGroups(call.attributes);
    if (pools(call) || call.has(kDepthwise)) from.channels = to.channels = groups;
    const convolution::Layer result = convolution::readLayer(call.attributes, from, to);
    const convolution::Window& axis = result.geometry.x;
    const bool suits = pools(call)            ? axis.taps > 1
                       : call.has(kDepthwise) ? Depthwise::suits(axis)
                                              : groups == 1;
    require(suits && Window::suits(result), "the geometry does not suit a planar convolution");
    return result;
  }

  std::vector<Part> readParts(const Call& call) const {
    require(call.inputs.size() > kFirstPart, "the input has no parts");
    const auto ranges = call.attributes.list("parts", 3 * (call.inputs.size() - kFirstPart));
    std::vector<Part> parts;
    for (size_t at = 0; at < ranges.size(); at += 3)
      parts.emplace_back(call, kFirstPart + at / 3, batch, input, ranges.subspan(at, 3));
    return parts;
  }

  static std::optional<Product> readProduct(const Call& call, Input index, int64_t taps, int64_t channels,
                                            int64_t filters) {
    require(call.has(index) || channels == filters, "the channels do not suit the layers");
    if (!call.has(index)) return std::nullopt;
    const FilterLayout layout(taps, channels, filters);
    const uint8_t* packed = call.input<uint8_t>(index, {layout.bytes()}).data;
    require(uintptr_t(packed) % sizeof(float) == 0, "the packed filter must be aligned to 4 bytes");
    return Product{layout, reinterpret_cast<const float*>(packed), readActivation(call, index)};
  }

  std::optional<Depthwise> readDepthwise(const Call& call) const {
    if (pools(call)) return Depthwise{};
    if (!call.has(kDepthwise)) return std::nullopt;
    const int64_t channels = layer.input.channels;
    return Depthwise{call.input<float>(kDepthwise, {channels, window.taps, window.taps, 1}).data,
                     call.optional<float>(kDepthwiseBias, {channels}).data, readActivation(call, kDepthwise)};
  }
};

}  // namespace det::planar
