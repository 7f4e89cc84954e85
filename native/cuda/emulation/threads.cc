#include "cuda/emulation/threads.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "cuda/emulation/observer.h"

// Saves the registers that the x86-64 calling convention preserves, and goes on with another stack.
// swapcontext would do, but it makes a system call each time, and a matrix instruction takes 32 switches.
extern "C" void detSwitchStack(void** saved, void* next);
asm(R"(
  .pushsection .text
  .hidden detSwitchStack
  .globl detSwitchStack
detSwitchStack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

namespace det::emulation {

Position position;

namespace {

constexpr int kSavedRegisters = 6;
/// Not a power of two, so that the stacks' tops do not compete for the same cache lines.
constexpr size_t kStackBytes = (64 << 10) + 576;
constexpr std::align_val_t kSharedAlignment{128};

enum class State { ready, atWarpInstruction, atBarrier, returned };

struct Fibre {
  void* stack;
  State state;
  WarpInstruction instruction;
};

Fibre fibres[kMaxThreads];
void* operandsOf[kMaxThreads / kWarpSize][kWarpSize];
alignas(64) std::byte stacks[kMaxThreads][kStackBytes];
void* scheduler;
const std::function<void()>* body;
std::byte* shared;
size_t sharedSize;
bool votes, outcome, hasWaited;
unsigned blocksRun;

/// Passes control to the next lane that can run, or after the last to the scheduler.
void suspend(State state) {
  Fibre& fibre = fibres[position.thread.x];
  fibre.state = state;
  while (++position.thread.x % kWarpSize != 0) {
    const Fibre& next = fibres[position.thread.x];
    if (next.state == State::ready) return detSwitchStack(&fibre.stack, next.stack);
  }
  detSwitchStack(&fibre.stack, scheduler);
}

void enter() {
  (*body)();
  suspend(State::returned);
}

void prepare(int thread) {
  // `enter` must find the stack as a call would leave it: 8 bytes off a multiple of 16.
  void** top = reinterpret_cast<void**>(stacks[thread] + kStackBytes);
  top[-1] = nullptr;
  top[-2] = reinterpret_cast<void*>(enter);
  fibres[thread] = {top - 2 - kSavedRegisters, State::ready, nullptr};
}

/// Runs a warp until each lane is at a barrier or has returned.
void runWarp(int warp) {
  Fibre *const lanes = fibres + warp * kWarpSize, *const end = lanes + kWarpSize;
  while (true) {
    const Fibre* first =
        std::find_if(lanes, end, [](const Fibre& lane) { return lane.state == State::ready; });
    if (first == end) return;
    position.thread.x = unsigned(first - fibres);
    detSwitchStack(&scheduler, first->stack);
    if (observer) observer->convergeWarp();
    const auto waiting =
        std::count_if(lanes, end, [&](const Fibre& lane) { return lane.state == State::atWarpInstruction; });
    if (waiting == 0) return;
    for (Fibre* lane = lanes; lane < end; ++lane) {
      if (lane->state != State::atWarpInstruction || lane->instruction != lanes->instruction) {
        fault("only some lanes of a warp reached an instruction that needs them all");
      }
      lane->state = State::ready;
    }
    lanes->instruction(operandsOf[warp]);
  }
}

void runBlock(int threads) {
  std::memset(shared, 0xff, sharedSize);
  for (int thread = 0; thread < threads; ++thread) prepare(thread);
  const int warps = threads / kWarpSize;
  const bool reversed = blocksRun++ % 2;
  for (bool waiting = true; waiting;) {
    votes = false;
    for (int warp = 0; warp < warps; ++warp) runWarp(reversed ? warps - 1 - warp : warp);
    outcome = votes;
    waiting = false;
    for (int thread = 0; thread < threads; ++thread) {
      if (fibres[thread].state != State::atBarrier) continue;
      fibres[thread].state = State::ready;
      waiting = true;
    }
  }
  if (observer) observer->endBlock();
}

}  // namespace

void fault(const char* what) {
  std::fprintf(stderr, "CUDA emulation fault: %s\n", what);
  std::abort();
}

void runGrid(unsigned blocks, unsigned threads, size_t bytes, const std::function<void()>& thread) {
  if (threads % kWarpSize != 0 || threads > kMaxThreads) fault("a block must be up to 32 whole warps");
  body = &thread;
  sharedSize = bytes;
  shared = static_cast<std::byte*>(::operator new(bytes, kSharedAlignment));
  position.grid.x = blocks;
  hasWaited = false;
  // Blocks may run in any order, and nobody expects this one.
  for (position.block.x = blocks; position.block.x-- > 0;) runBlock(int(threads));
  if (!hasWaited) fault("a kernel did not call awaitEarlierKernels");
  ::operator delete(shared, kSharedAlignment);
}

std::byte* sharedMemory() { return shared; }
size_t sharedBytes() { return sharedSize; }

void noteWait() { hasWaited = true; }

bool meetBlock(bool vote) {
  votes |= vote;
  suspend(State::atBarrier);
  return outcome;
}

void meetWarp(WarpInstruction instruction, void* operands) {
  const unsigned thread = position.thread.x;
  fibres[thread].instruction = instruction;
  operandsOf[thread / kWarpSize][thread % kWarpSize] = operands;
  suspend(State::atWarpInstruction);
}

}  // namespace det::emulation
