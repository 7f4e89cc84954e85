// All that the runtime and the CUDA plug-in know of each other: plain C types and one table of functions.
#pragma once

#include <stddef.h>
#include <stdint.h>

extern "C" {

/// Raise it with every change to this file.
enum { kDetPluginVersion = 3 };

/// Rounds up to the alignment of CUDA's own allocations, which arguments and results keep.
inline size_t detAligned(size_t bytes) { return (bytes + 255) / 256 * 256; }

/// Null on success. Otherwise a message, which lasts until the same thread's next call.
typedef const char* DetError;

/// A stream of work. One thread at a time may use it.
typedef struct DetSession DetSession;
/// Kernel calls that run as one CUDA graph, or as several with all-reduces between them.
typedef struct DetGraph DetGraph;

typedef struct {
  /// A det::DType, or −1 in the place of an optional input that was left out.
  int dtype;
  /// A ragged argument has one extent, −1, and its data is a DetRagged.
  const int64_t* shape;
  size_t rank;
  /// Device memory, aligned to 16 bytes.
  void* data;
} DetOperand;

typedef struct {
  const char* name;
  const double* values;
  size_t count;
} DetAttribute;

typedef struct {
  const char* kernel;
  const DetOperand* operands;
  /// The outputs follow the inputs.
  size_t inputCount, outputCount;
  const DetAttribute* attributes;
  size_t attributeCount;
} DetCall;

typedef struct {
  void *host, *device;
  size_t bytes;
} DetCopy;

/// Where a ragged argument's bytes lie on the device during one run.
typedef struct {
  const uint8_t* data;
  int64_t size;
} DetRagged;

typedef struct {
  const void* host;
  size_t bytes;
  /// Its place in the run's `argumentBlock`, which receives its bytes, or a DetRagged if it is ragged.
  size_t offset;
  int isRagged;
} DetArgument;

typedef struct {
  const DetArgument* arguments;
  size_t argumentCount;
  /// Device memory that the graph reads its arguments from. All of it is overwritten.
  void* argumentBlock;
  size_t argumentBytes;
  const DetCopy* results;
  size_t resultCount;
  /// When not null, the calls run one by one, and this receives each one's milliseconds.
  double* timings;
} DetRun;

typedef struct {
  char name[256];
  /// Text that differs between any two cards, and between the drivers of two CUDA releases.
  char identity[64];
} DetCard;

/// What the ranks that will sum over their GPUs share beforehand.
typedef struct {
  unsigned char bytes[128];
} DetNcclId;

typedef struct {
  int version;
  /// The kernels' names, and then a null.
  const char* const* kernels;
  DetError (*planConvolution)(const DetAttribute* attributes, size_t count, int* algorithm, int64_t* bytes);
  /// Chooses the process's card: the visible one at `localRank`, starting again after the last. It fails,
  /// with the remedy, unless the driver and that card are usable.
  DetError (*chooseCard)(int localRank, DetCard* card);

  DetError (*open)(DetSession** session);
  /// `close`, `release` and `destroyGraph` never wait, and any thread may call them. What they free is free
  /// before the next allocation.
  void (*close)(DetSession* session);

  DetError (*allocate)(size_t bytes, void** block);
  void (*release)(void* block);
  /// These follow the runs that have been started, and return when done. A null `host` uploads zeros.
  DetError (*upload)(DetSession* session, const DetCopy* copies, size_t count);
  DetError (*download)(DetSession* session, DetCopy copy);

  DetError (*createGraph)(const DetCall* calls, size_t count, DetGraph** graph);
  void (*destroyGraph)(DetGraph* graph);

  /// Queues a run and returns. At most two may be unfinished. A graph serves one session.
  DetError (*start)(DetSession* session, DetGraph* graph, DetRun run);
  /// Whether `finish` would return without waiting.
  int (*canFinish)(DetSession* session);
  /// Waits for the oldest unfinished run, and only then writes its results to the host.
  DetError (*finish)(DetSession* session);

  /// Loads NCCL and makes a communicator. One rank also passes `id`, and hands it to the others.
  DetError (*prepareNccl)(DetNcclId* id);
  /// Waits for all ranks. After it, graphs may hold the calls of runtime/collectives.h.
  DetError (*joinNccl)(const DetNcclId* id, int rank, int size);
  /// Ends the sums that are under way, with arbitrary results, and fails a join and all later sums. Any
  /// thread may call it, at any time after `prepareNccl`.
  void (*abortNccl)();
} DetPlugin;

/// The plug-in's one exported symbol.
const DetPlugin* detPlugin();
}
