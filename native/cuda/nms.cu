// Greedy non-maximum suppression: pairs of boxes are compared all at once, and one block an image then
// decides a chunk of boxes at a time. Much work is done in stages, so that an image that has its picks skips
// the rest.
#include "cuda/half.h"
#include "cuda/instructions.h"
#include "cuda/launch.h"
#include "kernels/kernels.h"
#include "kernels/overlap.h"
#include "kernels/stored.h"

namespace det::gpu {
namespace {

/// One bit for each of a warp's boxes.
using Word = uint32_t;
constexpr int kTile = 128, kWordsOfTile = kTile / kWarp;
constexpr int kChunk = 1024, kWordsOfChunk = kChunk / kWarp;

/// Comparing about this many pairs of chunks takes as long as the launches of another stage.
constexpr int kFewChunkPairs = 32;
/// The masks of so many boxes take 32 GiB.
constexpr int64_t kMaxBoxes = 1 << 19;

struct Suppression {
  const float* boxes;
  const int32_t* groups;
  int32_t* picks;
  int count, limit;
  float threshold;
  /// Of an image's boxes, in whole chunks.
  int words;
  /// [N, words]: the boxes that were kept.
  Word* kept;
  /// [N, words, count]: the earlier boxes that would suppress each box. Words after its own are not written.
  Word* masks;
  /// [N]: how many boxes the stages so far have kept.
  int* totals;
  /// This stage's boxes.
  int begin, end;

  __device__ int keptBefore(int64_t image) const { return begin > 0 ? totals[image] : 0; }
  __device__ int32_t groupOf(int64_t image, int box) const {
    return box < count ? groups[image * count + box] : -1;
  }
  __device__ Word* masksOf(int64_t image, int word, int box) const {
    return masks + (image * words + word) * count + box;
  }
};

struct Candidates {
  alignas(16) float boxes[kTile][4];
  int32_t groups[kTile];
};

/// Which of a word's boxes, from `first` on, would suppress this one.
__device__ __forceinline__ Word suppressorsOf(const BoxLanes& box, int32_t group, const Candidates& others,
                                              int first, Word eligible, float threshold) {
  // Few pairs touch, and a pass without branches finds them.
  Word touching = 0;
  DET_UNROLL
  for (int bit = 0; bit < kWarp; ++bit) {
    const BoxLanes other = BoxLanes::of(others.boxes[first + bit]);
    if ((others.groups[first + bit] == group) & (other.x1 < box.x2) & (box.x1 < other.x2) &
        (other.y1 < box.y2) & (box.y1 < other.y2))
      touching |= Word(1) << bit;
  }
  Word mask = 0;
  for (touching &= eligible; touching != 0; touching &= touching - 1) {
    const int bit = __ffsll(touching) - 1;
    const BoxLanes other = BoxLanes::of(others.boxes[first + bit]);
    const float shared = box.intersection(other);
    if (shared > 0 && box.iou(other, shared) > threshold) mask |= Word(1) << bit;
  }
  return mask;
}

/// A block compares one of the stage's tiles with a tile that is no later. A thread makes one word of masks.
__global__ void __launch_bounds__(kTile* kWordsOfTile) compare(const Suppression s, const Raster pairs) {
  awaitEarlierKernels();
  const auto [image, ownTile, otherTile] = pairs.cell(blockIdx.x);
  const int ownFirst = s.begin + ownTile * kTile, otherFirst = otherTile * kTile;
  if (otherFirst > ownFirst || s.keptBefore(image) >= s.limit) return;
  const int inTile = threadIdx.x % kTile, word = threadIdx.x / kTile, own = ownFirst + inTile;
  const float* boxes = s.boxes + int64_t(image) * s.count * 4;

  Candidates& others = *sharedMemory<Candidates>();
  static_assert(kWordsOfTile == 4, "each thread copies one coordinate");
  others.boxes[threadIdx.x / 4][threadIdx.x % 4] =
      boxes[minimum<int>(otherFirst * 4 + threadIdx.x, s.count * 4 - 1)];
  if (word == 0) others.groups[inTile] = s.groupOf(image, otherFirst + inTile);
  const int32_t group = s.groupOf(image, own);
  float corners[4];
  stored(boxes).read(minimum(own, s.count - 1) * 4, corners);
  const BoxLanes box = BoxLanes::of(corners);
  __syncthreads();

  const int first = otherFirst + word * kWarp, earlier = own - first;
  if (group < 0 || earlier < 0) return;
  const Word eligible = earlier < kWarp ? (Word(1) << earlier) - 1 : ~Word(0);
  *s.masksOf(image, first / kWarp, own) =
      suppressorsOf(box, group, others, word * kWarp, eligible, s.threshold);
}

/// One box's masks for the boxes of one chunk.
struct ChunkMask {
  Word words[kWordsOfChunk];

  /// Reads `count` words. The others are zero.
  __device__ __forceinline__ ChunkMask(const Word* first, int stride, int count) {
    DET_UNROLL
    for (int word = 0; word < kWordsOfChunk; ++word) words[word] = word < count ? first[word * stride] : 0;
  }

  __device__ __forceinline__ bool meets(const Word* boxes) const {
    Word both = 0;
    DET_UNROLL
    for (int word = 0; word < kWordsOfChunk; word += 4) {
      const auto four = *reinterpret_cast<const Packet<4>*>(boxes + word);
      DET_UNROLL
      for (int at = 0; at < 4; ++at) both |= words[word + at] & four.words[at];
    }
    return both != 0;
  }
};

/// Two guesses at which of a chunk's boxes are kept: one is read while the other is written.
using Guesses = Word[2][kWordsOfChunk];

/// Finds the chunk's kept boxes, a thread for each. Every round keeps the standing boxes that the last
/// round's do not suppress. A box is right one round after the earlier ones that overlap it, so the rounds
/// are as many as the longest chain of overlaps, and a round that changes nothing has the greedy result.
__device__ __forceinline__ const Word* settle(const ChunkMask& mask, bool isStanding) {
  Guesses& guesses = *sharedMemory<Guesses>();
  bool isKept = isStanding, hasChanged = true;
  for (int side = 0;; side ^= 1) {
    const Word ofWarp = __ballot_sync(0xffffffff, isKept);
    if (threadIdx.x % kWarp == 0) guesses[side][threadIdx.x / kWarp] = ofWarp;
    if (!__syncthreads_or(hasChanged)) return guesses[side];
    const bool wasKept = isKept;
    isKept = isStanding && !mask.meets(guesses[side]);
    hasChanged = isKept != wasKept;
  }
}

__global__ void __launch_bounds__(kChunk) sweep(const Suppression s) {
  awaitEarlierKernels();
  const int64_t image = blockIdx.x;
  const int lane = threadIdx.x % kWarp, warp = threadIdx.x / kWarp;
  int32_t* picks = s.picks + image * s.limit;
  Word* kept = s.kept + image * s.words;
  int total = s.keptBefore(image);
  for (int first = s.begin; first < s.end && total < s.limit; first += kChunk) {
    const int box = first + threadIdx.x, firstWord = first / kWarp;
    bool isStanding = s.groupOf(image, box) >= 0;
    for (int word = 0; word < firstWord && isStanding; word += kWordsOfChunk)
      isStanding = !ChunkMask(s.masksOf(image, word, box), s.count, kWordsOfChunk).meets(kept + word);
    const ChunkMask within(s.masksOf(image, firstWord, box), s.count, isStanding ? warp + 1 : 0);
    const Word* settled = settle(within, isStanding);

    const Word ofWarp = settled[warp];
    const int inWord = __popc(settled[lane]);
    const int place =
        total + Team<kWarp>::sum(lane < warp ? inWord : 0) + __popc(ofWarp & ((Word(1) << lane) - 1));
    if (ofWarp >> lane & 1 && place < s.limit) picks[place] = box;
    if (lane == 0) kept[firstWord + warp] = ofWarp;
    total += Team<kWarp>::sum(inWord);
    __syncthreads();
  }
  if (s.end < s.count) {
    if (threadIdx.x == 0) s.totals[image] = total;
    return;
  }
  for (int64_t place = total + threadIdx.x; place < s.limit; place += kChunk) picks[place] = -1;
}

/// The first stage's boxes: enough to fill the picks, and as many more as cost little.
int64_t firstStage(int64_t batch, int64_t limit) {
  int64_t chunks = divideUp(limit, kChunk);
  while (batch * (chunks + 1) * (chunks + 1) <= kFewChunkPairs) ++chunks;
  return chunks * kChunk;
}

}  // namespace
}  // namespace det::gpu

/// cpu/nms.cc documents the operands.
void det::kernels::nms(const Call& call) {
  using namespace gpu;
  const auto boxes = call.input<float>(0, {kAny, kAny, 4});
  const int64_t batch = boxes.shape[0], count = boxes.shape[1], words = roundUp(count, kChunk) / kWarp;
  const auto groups = call.input<int32_t>(1, {batch, count});
  const auto picks = call.output<int32_t>(0, {batch, kAny});
  const int64_t limit = picks.shape[1];
  require(count <= kMaxBoxes && limit <= INT32_MAX, "there are too many boxes for the GPU");
  Suppression s{};
  s.boxes = boxes.data, s.groups = groups.data, s.picks = picks.data;
  s.count = int(count), s.limit = int(limit), s.words = int(words);
  s.threshold = call.attributes.number("iou");
  if (picks.size == 0) return;
  s.kept = workspace<Word>(call, batch * (words * (1 + count) + 1));
  s.masks = s.kept + batch * words;
  s.totals = reinterpret_cast<int*>(s.masks + batch * words * count);
  do {
    s.begin = s.end;
    s.end = int(minimum(s.begin == 0 ? firstStage(batch, limit) : 2 * int64_t(s.begin), count));
    const Raster pairs(batch, divideUp(s.end - s.begin, kTile), divideUp(s.end, kTile));
    launchGrid(call, {pairs.size(), kTile * kWordsOfTile, sizeof(Candidates)}, compare, s, pairs);
    launchGrid(call, {batch, kChunk, sizeof(Guesses)}, sweep, s);
  } while (s.end < count);
}
