// Convolution of 8-bit values with 8-bit weights. The sums are exact, so they are the same on every path.
//
// A task is a band of the output's lines. It gathers the input under them, and then passes each panel of the
// filter over the band's patches, which it reads where they lie.
#include <algorithm>

#include "cpu/quantized/finisher.h"
#include "cpu/quantized/tile.h"
#include "kernels/kernels.h"

namespace det::quantized {
namespace {

using convolution::Cut;

enum Input { kPacked, kGrid, kResidual, kResidualGrid, kOutputGrid, kScale, kShift, kFirstPart };

/// A band has about this many pixels, so that each panel is read from afar only once for many tiles.
constexpr int64_t kBandPixels = 192;
/// No tile has more rows.
constexpr int64_t kMostRows = 8;

/// Some consecutive pixels of the output.
struct Band {
  int64_t first, pixels;
  /// Each pixel's patch. The last is repeated to the end of a tile.
  const uint8_t* const* patches;
};

class Convolution {
 public:
  explicit Convolution(const Call& call)
      : storesBytes_(call.has(kOutputGrid)),
        output_(storesBytes_ ? shapeOf(call.output<uint8_t>(0, {kAny, kAny, kAny, kAny}))
                             : shapeOf(call.output<float>(0, {kAny, kAny, kAny, kAny}))),
        layer_(readLayer(call, output_.map)),
        layout_(layer_.geometry),
        packed_(reinterpret_cast<const float*>(call.input<uint8_t>(kPacked, {layout_.bytes()}).data)),
        finisher_(readFinisher(call)) {}

  void run(const Call& call) {
    std::vector<Part> parts = readParts(call);
    const Grid grid = Grid::of(call, kGrid, layer_.input.channels);
    const int64_t lines = output_.batch * output_.map.height, width = output_.map.width;
    if (lines == 0 || width == 0) return;
    const Source source(layer_, std::move(parts), grid);
    Device& device = *call.device;

    // The lines above and below a band are gathered twice, so it is taller than a patch.
    const int64_t tallest =
        maximum(divideUp(kBandPixels, width), 2 * (source.down.span - 1) / source.down.stride);
    Cut bands(lines, 1, tallest), columns(layout_.filters, kPanel, roundUp(layout_.filters, kPanel));
    const int64_t ample = device.threads() > 1 ? 2 * device.threads() : 1;
    if (bands.blocks < ample) columns.blocks = minimum(columns.units(), divideUp(ample, bands.blocks));
    while (bands.blocks * columns.blocks % device.threads() != 0 && bands.divisible()) ++bands.blocks;

    const int64_t images = minimum(tallest, tallest / output_.map.height + 2);
    const double gathered = (double(tallest) * source.down.stride + double(images) * source.down.span) *
                            source.places * source.channels;
    require(gathered <= 0x1p32, "the patches are too large");
    const int64_t tableBytes = roundUp((tallest * width + kMostRows) * sizeof(void*), sizeof(Bytes));
    for (int64_t run = 0, each = layout_.runs / layer_.geometry.y.taps; run < layout_.runs; ++run) {
      runStarts_.push_back(run / each * layer_.geometry.y.dilation * source.lineBytes() +
                           run % each * layer_.geometry.x.dilation * source.channels);
    }

    device.parallelFor(bands.blocks * columns.blocks, [&](int64_t task, int thread) {
      uint8_t* memory = device.scratch<uint8_t>(thread, tableBytes + int64_t(gathered) + Source::kSlack);
      const Band band = gather(source, bands.block(task / columns.blocks),
                               reinterpret_cast<const uint8_t**>(memory), memory + tableBytes);
      const Range some = columns.block(task % columns.blocks);
      withDots([&]<class Form>(Form) {
        for (int64_t first = some.begin; first < some.end; first += kPanel) multiplyPanel<Form>(band, first);
      });
    });
  }

 private:
  struct Output {
    void* data;
    int64_t batch;
    Map map;
  };

  template <class T>
  static Output shapeOf(const Array<T>& array) {
    return {array.data, array.shape[0], convolution::mapOf(array)};
  }

  static convolution::Layer readLayer(const Call& call, Map output) {
    const auto input = call.attributes.list("input", 3);
    output.channels = call.attributes.integer("filters", 1, convolution::kMaxExtent);
    return convolution::readLayer(call.attributes, convolution::checkedMap(input[0], input[1], input[2]),
                                  output);
  }

  Finisher readFinisher(const Call& call) const {
    Finisher finisher;
    finisher.scales = packed_ + layout_.scales();
    finisher.biases = packed_ + layout_.biases();
    finisher.filters = layer_.geometry.filters;
    finisher.activation = Activation(call.attributes.integer("activation", 0, int(kLastActivation)));
    finisher.lateResidual = call.attributes.integer("lateResidual", 0, 1);
    if (call.has(kScale)) finisher.scale = *call.input<float>(kScale, {1}).data;
    if (call.has(kShift)) finisher.shift = *call.input<float>(kShift, {1}).data;
    finisher.stride = output_.map.channels;
    require(finisher.stride == (storesBytes_ ? layout_.filters : finisher.filters),
            "the output's channels do not suit the filters");
    if (storesBytes_) {
      finisher.bytes = static_cast<uint8_t*>(output_.data);
      finisher.grid = Grid::of(call, kOutputGrid, layout_.filters);
    } else {
      finisher.floats = static_cast<float*>(output_.data);
    }
    if (!call.has(kResidual)) return finisher;
    const double first = call.attributes.list("residualChannel", 1)[0];
    const Part& residual = finisher.residual =
        Part::of(call, kResidual, output_.batch, first, finisher.filters);
    require(residual.map.height == output_.map.height && residual.map.width == output_.map.width,
            "the residual's size is not the output's");
    if (residual.bytes) finisher.residualGrid = Grid::of(call, kResidualGrid, layout_.filters);
    return finisher;
  }

  std::vector<Part> readParts(const Call& call) const {
    require(call.inputs.size() > kFirstPart, "the input has no parts");
    const auto ranges = call.attributes.list("parts", 2 * (call.inputs.size() - kFirstPart));
    std::vector<Part> parts;
    int64_t channels = 0;
    for (size_t at = 0; at < ranges.size(); at += 2) {
      parts.push_back(Part::of(call, kFirstPart + at / 2, output_.batch, ranges[at], ranges[at + 1]));
      require(parts.back().map.pixels() > 0 || layer_.input.pixels() == 0, "a part has no pixels");
      channels += parts.back().channels;
    }
    require(channels == layer_.input.channels, "the parts do not add up to the input's channels");
    return parts;
  }

  /// `lines` count through the batch.
  Band gather(const Source& source, Range lines, const uint8_t** patches, uint8_t* bytes) const {
    const int64_t height = output_.map.height, width = output_.map.width;
    const int64_t patchStep = source.across.stride * source.channels;
    const uint8_t** next = patches;
    for (int64_t image = lines.begin / height, y = lines.begin % height, left = lines.size(); left > 0;
         ++image, y = 0) {
      const int64_t rows = minimum(left, height - y);
      for (int64_t row = 0; row < rows; ++row) {
        const uint8_t* line = bytes + row * source.down.stride * source.lineBytes();
        for (int64_t x = 0; x < width; ++x) *next++ = line + x * patchStep;
      }
      for (int64_t place = 0; place < source.down.places(rows); ++place, bytes += source.lineBytes())
        source.gatherLine(image, y * source.down.stride + place, bytes);
      left -= rows;
    }
    std::fill_n(next, kMostRows, next[-1]);
    return {lines.begin * width, lines.size() * width, patches};
  }

  template <class Form, int kVectors = Form::kVectors>
  void multiplyPanel(const Band& band, int64_t firstFilter) const {
    if constexpr (kVectors > 1) {
      if (layout_.panelWidth(firstFilter) < kVectors * kLanes)
        return multiplyPanel<Form, kVectors - 1>(band, firstFilter);
    }
    constexpr int kRows = Form::rows(kVectors);
    // The tiles share the prefetching of the next panel.
    PanelProduct product{
        runStarts_,
        layout_.runWords * kWordBytes,
        packed_ + layout_.panel(firstFilter),
        packed_ + layout_.offsets() + firstFilter,
        uintptr_t(packed_ + layout_.panel(firstFilter + kVectors * kLanes)),
        uintptr_t(minimum<int64_t>(64, divideUp(sizeof(Floats) * kVectors * kRows, band.pixels)))};
    Ints sums[(kBlockPixels + kMostRows) * kVectors];
    for (int64_t done = 0; done < band.pixels; done += kBlockPixels) {
      const int64_t pixels = minimum(kBlockPixels, band.pixels - done);
      for (int64_t row = 0; row < pixels; row += kRows)
        sumPatches<Form, kRows, kVectors>(product, band.patches + done + row, sums + row * kVectors);
      for (int64_t row = pixels; row % Finisher::kRowsAtOnce<kVectors> != 0; ++row)
        std::copy_n(sums + (pixels - 1) * kVectors, kVectors, sums + row * kVectors);
      finisher_.finish<kVectors>(sums, band.first + done, pixels, firstFilter);
    }
  }

  const bool storesBytes_;
  const Output output_;
  const convolution::Layer layer_;
  const FilterLayout layout_;
  const float* const packed_;
  const Finisher finisher_;
  /// Where each run lies in a patch.
  std::vector<int64_t> runStarts_;
};

}  // namespace
}  // namespace det::quantized

namespace det::kernels {

/// packed, the input's grid [2, C], residual?, its grid?, the output's grid?, scale [1]?, shift [1]?, then
/// the input's parts → y [N, OH, OW, K].
///
/// The residual and each part are floats or bytes. A part of another size than the input is resized to it, by
/// its nearest pixels. With a grid, y is bytes. Then its channels, like those of the last two grids, are K
/// rounded up to kChannelUnit. Attributes: the geometry, `input` (H, W, C), `filters`, `parts` (the first
/// channel and the channels of each), `residualChannel`, `activation` and `lateResidual`.
void quantizedConvolution(const Call& call) { quantized::Convolution(call).run(call); }

}  // namespace det::kernels
