// How many blocks a multiprocessor holds, by the limits in the CUDA C++ Programming Guide and the rounding of
// cuda_occupancy.h.

/** Each card runs the machine code of `architecture`. The other figures are one multiprocessor's. */
export const cards = [
  { name: 'sm_80', architecture: 80, sharedKiB: 164, threads: 2048, blocks: 32 },
  { name: 'sm_86', architecture: 80, sharedKiB: 100, threads: 1536, blocks: 16 },
  { name: 'sm_89', architecture: 80, sharedKiB: 100, threads: 1536, blocks: 24 },
  { name: 'sm_90', architecture: 90, sharedKiB: 228, threads: 2048, blocks: 32 },
  { name: 'sm_100', architecture: 100, sharedKiB: 228, threads: 2048, blocks: 32 },
  { name: 'sm_120', architecture: 120, sharedKiB: 100, threads: 1536, blocks: 24 },
];

const warpSize = 32;
const partitions = 4;
const partitionRegisters = 16384;
const registerGranularity = 256;
const sharedGranularity = 128;
const reservedSharedBytes = 1024;

const roundUp = (value, step) => Math.ceil(value / step) * step;

export const blocksBySharedMemory = (card, sharedBytes) =>
  Math.floor((card.sharedKiB * 1024) / roundUp(sharedBytes + reservedSharedBytes, sharedGranularity));

export function residentBlocks(card, { registers, threads }, sharedBytes = 0) {
  const warps =
    partitions * Math.floor(partitionRegisters / roundUp(registers * warpSize, registerGranularity));
  const byThreads = Math.floor(Math.min(warps * warpSize, card.threads) / threads);
  return Math.min(byThreads, blocksBySharedMemory(card, sharedBytes), card.blocks);
}
