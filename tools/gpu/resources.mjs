// Checks the machine code of the CUDA plug-in: no stack frames or spills, the occupancy that the convolutions' tiles
// count on, and no growth past resources.json. It needs `build.sh det_cuda det_list_products`.
// Usage: node resources.mjs [--kernels] [--update]    --kernels lists each kernel, and --update rewrites the baseline.
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { outputOf, readKernels } from './machine-code.mjs';
import { blocksBySharedMemory, cards, residentBlocks } from './occupancy.mjs';

const { values: flags } = parseArgs({
  options: { kernels: { type: 'boolean' }, update: { type: 'boolean' } },
});
const build = fileURLToPath(new URL('../../native/build-cuda', import.meta.url));
const baselineFile = new URL('resources.json', import.meta.url);

/** An object's instructions may grow by this factor before the baseline must be rewritten. */
const mostGrowth = 1.05;
/** With fewer than two warps for each of a multiprocessor's four schedulers, nothing hides a warp's waits. */
const leastTileThreads = 256;

const nvcc = readFileSync(join(build, 'CMakeCache.txt'), 'utf8').match(/^DET_NVCC:\w+=(.*)$/m)[1];
// The compiler's own cuobjdump comes first.
process.env.PATH = `${dirname(nvcc)}:${process.env.PATH}`;
const kernels = readKernels(join(build, 'cuda'));
const products = outputOf(join(build, 'cuda/det_list_products'), []).trim().split('\n').map(JSON.parse);
const failures = [];

for (const { name, architecture, stackBytes } of kernels) {
  if (stackBytes > 0)
    failures.push(`sm_${architecture}: ${name} has a stack frame or spills ${stackBytes} bytes.`);
}

/** The convolutions' product that a kernel computes, if any. */
function productOf({ name }) {
  const [, algorithm, tile] = name.match(/Product<\(Algorithm\)(\d+), (\d+),/)?.map(Number) ?? [];
  return products.find((product) => product.algorithm === algorithm && product.tile === tile);
}

/** By object and architecture, and by tile and card. A tile's blocks are the fewest of its tensor-core kernels. */
const measured = { instructions: {}, blocks: {} };
for (const { object, architecture, instructions } of kernels) {
  measured.instructions[object] ??= {};
  const row = measured.instructions[object];
  row[`sm_${architecture}`] = (row[`sm_${architecture}`] ?? 0) + instructions;
}

const listed = [];
for (const card of cards) {
  for (const kernel of kernels.filter(({ architecture }) => architecture === card.architecture)) {
    const product = productOf(kernel);
    if (product?.byWarpgroups && card.architecture !== 90) continue;
    const blocks = residentBlocks(card, kernel, product?.sharedBytes);
    const occupancy = `${Math.round((100 * blocks * kernel.threads) / card.threads)}%`;
    listed.push([
      card.name,
      kernel.registers,
      kernel.stackBytes,
      occupancy,
      kernel.instructions,
      kernel.name,
    ]);
    if (!product) continue;
    // The launch bounds promise `blocksEach`, and the choice of a tile allows for the card's shared memory.
    const assumed = Math.min(product.blocksEach, blocksBySharedMemory(card, product.sharedBytes));
    const wanted = Math.max(assumed, Math.ceil(leastTileThreads / kernel.threads));
    if (blocks < wanted)
      failures.push(`${card.name}: ${kernel.name} fits ${blocks} blocks, and needs ${wanted}.`);
    if (product.isFloat32) continue;
    const tile = `${product.rows}x${product.columns} ${product.byWarpgroups ? 'wgmma' : 'mma'}`;
    measured.blocks[tile] ??= {};
    measured.blocks[tile][card.name] = Math.min(measured.blocks[tile][card.name] ?? blocks, blocks);
  }
}
if (Object.keys(measured.blocks).length === 0)
  failures.push("No kernel's name shows a convolution's product.");

if (flags.update) {
  const oneLineARow = JSON.stringify(measured, null, 2).replaceAll(/\n {6}|(?<=\d)\n {4}/g, ' ');
  writeFileSync(baselineFile, `${oneLineARow}\n`);
}
const baseline = JSON.parse(readFileSync(baselineFile, 'utf8'));
const holds = {
  instructions: (now, before) => now <= mostGrowth * before,
  blocks: (now, before) => now >= before,
};
for (const [figure, rows] of Object.entries(measured)) {
  console.log(figure);
  console.table(rows);
  for (const [subject, row] of Object.entries(rows)) {
    for (const [card, now] of Object.entries(row)) {
      const before = baseline[figure][subject]?.[card];
      if (holds[figure](now, before)) continue;
      failures.push(
        `${card}: ${subject} has ${now} ${figure}, against ${before ?? 'none'}. --update accepts that.`,
      );
    }
  }
}

if (flags.kernels) {
  console.log("Occupancy leaves out shared memory, except for the convolutions' tiles.");
  console.log('card\tregisters\tstack\toccupancy\tinstructions\tkernel');
  for (const row of listed) console.log(row.join('\t'));
}
for (const failure of failures) console.error(failure);
process.exitCode = failures.length > 0 ? 1 : 0;
