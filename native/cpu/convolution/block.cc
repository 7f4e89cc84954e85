// A depthwise convolution with the pointwise ones before and after it, a line at a time. The wide maps
// between them are never stored: a thread keeps a ring of the expanded lines that its next line reads.
#include "cpu/convolution/algorithm.h"
#include "cpu/convolution/depthwise_line.h"
#include "cpu/convolution/lines.h"
#include "cpu/convolution/method.h"
#include "cpu/convolution/shallow.h"
#include "kernels/kernels.h"

namespace det::convolution {
namespace {

/// One of the three convolutions. An absent one has no filter.
struct Stage {
  const float* packed;
  Epilogue epilogue;
};

/// Stage `index` has the inputs 1 + 2 × index and the next.
Stage readStage(const Call& call, int index, int64_t packedFloats, int64_t filters) {
  const auto packed = call.optional<uint8_t>(1 + 2 * index, {packedFloats * int64_t(sizeof(float))});
  require(uintptr_t(packed.data) % sizeof(float) == 0, "the packed filter must be aligned to 4 bytes");
  const double activation = call.attributes.list("activations", 3)[index];
  return {reinterpret_cast<const float*>(packed.data),
          {.bias = call.optional<float>(2 + 2 * index, {filters}).data,
           .activation = Activation(checkedInteger(activation, 0, int(kLastActivation), "activations"))}};
}

/// Of the pointwise stage `index`, whose algorithm is direct in float32, or by lines.
ProductLayout readLayout(const Call& call, int index, int64_t channels, int64_t filters) {
  const double code = call.attributes.list("algorithms", 3)[index];
  const Algorithm algorithm =
      Algorithm::fromCode(checkedInteger(code, 0, Algorithm::kCodes - 1, "algorithms"));
  require(algorithm.reduced ? algorithm.scheme == Scheme::lines && kHasPairs && channels % 2 == 0
                            : algorithm.scheme == Scheme::direct,
          "the algorithm does not suit a block");
  return {algorithm.reduced ? kPairs : kFloat32, channels, filters};
}

void multiply(const float* source, int64_t pixels, const ProductLayout& layout, const float* packed,
              const Epilogue& epilogue, int64_t target) {
  layout.format.paired ? multiplyLine(source, pixels, layout, packed, epilogue, target)
                       : multiplyPixels(source, pixels, layout, packed, epilogue, target);
}

class Block {
 public:
  explicit Block(const Call& call)
      : x_(call.input<float>(0, {kAny, kAny, kAny, kAny})),
        y_(call.output<float>(0, {x_.shape[0], kAny, kAny, kAny})),
        input_(mapOf(x_)),
        output_(mapOf(y_)),
        expanded_(checkedMap(input_.height, input_.width, readGroups(call.attributes))),
        geometry_(readLayer(call.attributes, expanded_, expanded_).geometry),
        sweep_(forwardSweep(geometry_)),
        expanding_(readLayout(call, 0, input_.channels, expanded_.channels)),
        projecting_(readLayout(call, 2, expanded_.channels, output_.channels)),
        expansion_(readStage(call, 0, expanding_.size(), expanded_.channels)),
        depthwise_(readStage(call, 1, kDepthwise.packedFloats(kFloat32, geometry_, Direction::forward),
                             expanded_.channels)),
        projection_(readStage(call, 2, projecting_.size(), output_.channels)) {
    require(depthwise_.packed && geometry_.y.dilation == 1,
            "a block needs a depthwise filter without dilation");
    for (const auto& [stage, layout] :
         {std::pair(expansion_, expanding_), std::pair(projection_, projecting_)}) {
      require(stage.packed ? layout.chunks() == 1 : layout.depth == layout.columns,
              "the channels do not suit a block");
    }
    Epilogue& last = (projection_.packed ? projection_ : depthwise_).epilogue;
    last.output = y_.data;
    last.residual =
        call.optional<float>(7, {y_.shape[0], output_.height, output_.width, output_.channels}).data;
    last.lateResidual = call.attributes.integer("lateResidual", 0, 1);
  }

  void run(Device& device) const {
    if (y_.size == 0) return;
    // Which line of the batch each place of each thread's ring holds. Threads take runs of tasks, so few
    // lines are expanded twice.
    const int64_t places = roundUp(geometry_.y.taps, kLine);
    int64_t* held = device.workspace<int64_t>(device.threads() * places);
    std::fill_n(held, device.threads() * places, -1);
    const Cut lines(y_.shape[0] * output_.height, 1,
                    divideUp(depthwise::linesPerTask(geometry_, output_.width), 2));
    device.parallelFor(lines.blocks, [&](int64_t task, int thread) {
      const int64_t ringSize = roundUp(expanded_.offset(0, geometry_.y.taps, 0), kLine);
      const int64_t lineSize = roundUp(output_.width * expanded_.channels, kLine);
      float* ring = device.scratch<float>(thread, ringSize + lineSize + depthwise::tableFloats(geometry_));
      const Memory memory{ring, ring + ringSize, ring + ringSize + lineSize, held + thread * places};
      const Range some = lines.block(task);
      for (int64_t line = some.begin; line < some.end; ++line)
        computeLine(line / output_.height, line % output_.height, memory);
    });
  }

 private:
  struct Memory {
    float *ring, *filtered, *table;
    int64_t* held;
  };

  /// Brings into the ring the lines that line `y` of the output reads.
  void expand(int64_t image, int64_t y, const Memory& memory) const {
    const int64_t taps = geometry_.y.taps, top = sweep_.y.source(y);
    Epilogue epilogue = expansion_.epilogue;
    epilogue.output = memory.ring;
    for (int64_t line = maximum<int64_t>(top, 0); line < minimum(top + taps, input_.height); ++line) {
      const int64_t name = image * input_.height + line;
      if (std::exchange(memory.held[line % taps], name) == name) continue;
      multiply(x_.data + input_.offset(image, line, 0), input_.width, expanding_, expansion_.packed, epilogue,
               expanded_.offset(0, line % taps, 0));
    }
  }

  void computeLine(int64_t image, int64_t y, const Memory& memory) const {
    depthwise::Line line{geometry_,     sweep_,        x_.data + image * input_.size(),
                         expanded_,     input_.height, y,
                         output_.width, memory.table};
    if (expansion_.packed) {
      expand(image, y, memory);
      line.image = memory.ring;
      line.held = geometry_.y.taps;
    }
    const int64_t target = output_.offset(image, y, 0);
    if (!projection_.packed) return convolveLine(line, depthwise_.packed, depthwise_.epilogue, target);
    Epilogue epilogue = depthwise_.epilogue;
    epilogue.output = memory.filtered;
    convolveLine(line, depthwise_.packed, epilogue, 0);
    multiply(memory.filtered, output_.width, projecting_, projection_.packed, projection_.epilogue, target);
  }

  const Array<const float> x_;
  const Array<float> y_;
  const Map input_, output_, expanded_;
  const Geometry geometry_;
  const Sweep sweep_;
  const ProductLayout expanding_, projecting_;
  Stage expansion_, depthwise_, projection_;
};

}  // namespace
}  // namespace det::convolution

namespace det::kernels {

/// x [N, H, W, C], then a packed filter and a bias for each of the expansion, the depthwise convolution and
/// the projection, then a residual → y [N, OH, OW, K]. Only x and the depthwise filter are required, and each
/// filter has a plan that is `fusible`. Attributes: the depthwise geometry, three `algorithms`, three
/// `activations` and `lateResidual`.
void convolutionBlock(const Call& call) { convolution::Block(call).run(*call.device); }

}  // namespace det::kernels
