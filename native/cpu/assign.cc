// The Hungarian matching, with a thread for each image.
#include "cpu/launch.h"
#include "kernels/assignment.h"
#include "kernels/kernels.h"

namespace det::kernels {
namespace {

using namespace assignment;

/// A team of one thread.
struct Alone {
  static constexpr int rank() { return 0; }
  static constexpr int size() { return 1; }
  static void meet() {}
  static Candidate nearest(Candidate own) { return own; }
};

void assignImage(const Operands in, int64_t image, float* memory, int64_t stride) {
  const Arrays arrays = Arrays::in(memory, stride);
  int count = 0;
  for (int object = 0; object < in.capacity; ++object) {
    if (in.takesPart(image, object)) arrays.objects[count++] = object;
  }
  const Solver solver{arrays, count, in.queries, memory + Arrays::kCount * stride, stride};
  for (int object = 0; object < count; ++object) {
    const float* from = in.costsOf(image, arrays.objects[object]);
    float* to = solver.costs + (solver.objectsAreRows() ? object * stride : object);
    for (int64_t query = 0, step = solver.objectsAreRows() ? 1 : stride; query < in.queries; ++query)
      to[query * step] = clampCost(from[query]);
  }
  Alone team;
  solver.solve(team, in.matches + image * in.queries);
}

}  // namespace

/// kernels/assignment.h documents the operands.
void assign(const Call& call) {
  const Operands in = readOperands(call);
  const int64_t stride = roundUp(in.longerSide(), kLanes);
  const int64_t room = (Arrays::kCount + in.shorterSide()) * stride;
  float* memory = workspace<float>(call, in.batch * room);
  launch(call, in.batch, int64_t(in.capacity) * in.queries,
         [&](int64_t image) { assignImage(in, image, memory + image * room, stride); });
}

}  // namespace det::kernels
