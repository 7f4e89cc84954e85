// The Hungarian matching of objects to queries, by shortest augmenting paths (Jonker and Volgenant, 1987).
//
// A team solves one image's problem: one thread with vectors on the CPU, and a block on CUDA. Each column
// belongs to one member. No sum runs across columns and ties go to the first, so every team finds the same
// matches.
//
//   rank(), size()      this member's number, and how many there are
//   meet()              waits for all members, whose writes it then sees
//   nearest(candidate)  gives every member the nearest of their candidates
#pragma once

#include "kernels/math.h"
#include "runtime/call.h"

// A CUDA thread mostly has one column or row, so unrolling would only add a division to each step.
#ifdef __CUDACC__
#define DET_KEEP_LOOP _Pragma("unroll 1")
#else
#define DET_KEEP_LOOP
#endif

namespace det::assignment {

/// costs [N, G, Q], labels i32 [N, G] → i32 [N, Q]: each query's object, or −1. Objects with a negative label
/// take no part. As many pairs as possible are made, at the least total cost.
struct Operands {
  const float* costs;
  const int32_t* labels;
  int32_t* matches;
  int64_t batch;
  /// G and Q.
  int capacity, queries;

  DET_INLINE int shorterSide() const { return minimum(capacity, queries); }
  DET_INLINE int longerSide() const { return maximum(capacity, queries); }
  DET_INLINE bool takesPart(int64_t image, int object) const {
    return labels[image * capacity + object] >= 0;
  }
  DET_INLINE const float* costsOf(int64_t image, int object) const {
    return costs + (image * capacity + object) * queries;
  }
};

inline Operands readOperands(const Call& call) {
  const auto costs = call.input<float>(0, {kAny, kAny, kAny});
  const int64_t batch = costs.shape[0], capacity = costs.shape[1], queries = costs.shape[2];
  const auto labels = call.input<int32_t>(1, {batch, capacity});
  const auto matches = call.output<int32_t>(0, {batch, queries});
  require(maximum(capacity, queries) <= 1 << 24, "there are too many objects or queries");
  return {costs.data, labels.data, matches.data, batch, int(capacity), int(queries)};
}

/// Costs are clamped to this, and NaN counts as it, so that every search ends.
constexpr float kWorstCost = 1e9f;
constexpr int32_t kFree = -1;

DET_INLINE float clampCost(float cost) { return cost < kWorstCost ? maximum(cost, -kWorstCost) : kWorstCost; }

/// An open column, and the length of the shortest path to it.
struct Candidate {
  float distance;
  int32_t column;
};

/// The arrays of one problem, apart from its costs.
struct Arrays {
  static constexpr int kCount = 8;

  /// `objects` lists those that take part.
  int32_t *objects, *columnOfRow, *rowOfColumn, *cameFrom, *isClosed;
  float *rowPrices, *columnPrices, *distances;

  /// Each array has room for `stride` values: a whole number of vectors, and at least the longer side.
  DET_INLINE static Arrays in(float* memory, int64_t stride) {
    const auto floats = [&](int array) { return memory + array * stride; };
    const auto integers = [&](int array) { return reinterpret_cast<int32_t*>(floats(array)); };
    return {integers(0), integers(1), integers(2), integers(3), integers(4), floats(5), floats(6), floats(7)};
  }
};

/// Gives each row a column of its own, at the least total cost. The shorter side is the rows.
struct Solver : Arrays {
  int objectCount, queries;
  /// Clamped, with rows that start `stride` apart.
  float* costs;
  int64_t stride;

  DET_INLINE bool objectsAreRows() const { return objectCount <= queries; }
  DET_INLINE int rows() const { return minimum(objectCount, queries); }
  DET_INLINE int columns() const { return maximum(objectCount, queries); }

  /// Shortens the paths to this member's open columns by way of `row`, which is `reached` away. Gives the
  /// nearest.
  template <class Team>
  DET_INLINE Candidate relax(const Team& team, int row, float reached) const {
    const float start = reached - rowPrices[row];
    Floats least = splat(kInfinity);
    Ints nearest = splat(INT32_MAX);
    DET_KEEP_LOOP
    for (int at = team.rank() * kLanes; at < columns(); at += team.size() * kLanes) {
      const auto isOpen = load(isClosed + at) == 0;
      const Floats through =
          start + load(costs + row * stride + at, columns() - at) - load(columnPrices + at);
      const Floats before = load(distances + at), offered = isOpen ? through : splat(kInfinity);
      const Floats distance = minimum(before, offered), open = isOpen ? distance : splat(kInfinity);
      store(cameFrom + at, offered < before ? splat(row) : load(cameFrom + at));
      store(distances + at, distance);
      nearest = open < least ? laneIndices() + at : nearest;
      least = minimum(least, open);
    }
    const float distance = -largest(-least);
    return {distance, lowestWhere(least == distance, nearest)};
  }

  /// Closes columns in the order of their distance from the row `added`, up to the first that is free.
  template <class Team>
  DET_INLINE Candidate search(Team& team, int added) const {
    DET_KEEP_LOOP
    for (int at = team.rank() * kLanes; at < columns(); at += team.size() * kLanes) {
      store(distances + at, splat(kInfinity));
      store(isClosed + at, laneIndices() + at < columns() ? splat(0) : splat(1));
    }
    Candidate closed{0, 0};
    for (int row = added; row != kFree; row = rowOfColumn[closed.column]) {
      const Candidate own = relax(team, row, closed.distance);
      closed = team.nearest(own);
      if (own.column == closed.column) isClosed[closed.column] = 1;
    }
    return closed;
  }

  /// Matches one more row, and moves earlier ones along the cheapest path to a free column.
  template <class Team>
  DET_INLINE void addRow(Team& team, int added) const {
    const Candidate end = search(team, added);
    // With these prices, no reduced cost is negative and the matched pairs' are zero.
    if (team.rank() == 0) rowPrices[added] += end.distance;
    DET_KEEP_LOOP
    for (int row = team.rank(); row < added; row += team.size()) {
      const int held = columnOfRow[row];
      const float gain = isClosed[held] ? end.distance - distances[held] : 0;
      rowPrices[row] += gain;
      columnPrices[held] -= gain;
    }
    team.meet();
    if (team.rank() == 0) moveRowsTowards(end.column);
    team.meet();
  }

  DET_INLINE void moveRowsTowards(int column) const {
    while (column != kFree) {
      const int row = rowOfColumn[column] = cameFrom[column], left = columnOfRow[row];
      columnOfRow[row] = column;
      column = left;
    }
  }

  /// Writes each query's object to `matches`. The members must have written `objects` and `costs`.
  template <class Team>
  DET_INLINE void solve(Team& team, int32_t* matches) const {
    for (int at = team.rank(); at < int(stride); at += team.size()) {
      rowPrices[at] = columnPrices[at] = 0;
      columnOfRow[at] = rowOfColumn[at] = cameFrom[at] = kFree;
    }
    team.meet();
    for (int row = 0; row < rows(); ++row) addRow(team, row);
    const int32_t* found = objectsAreRows() ? rowOfColumn : columnOfRow;
    for (int query = team.rank(); query < queries; query += team.size()) {
      matches[query] = found[query] == kFree ? -1 : objects[found[query]];
    }
  }
};

}  // namespace det::assignment
