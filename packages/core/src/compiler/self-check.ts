import { addon, type TypedArray } from '@det/native';
import { gradients } from '../graph/autograd.ts';
import { type Shape, sizeOf } from '../graph/shape.ts';
import { tensor } from '../graph/sources.ts';
import type { Tensor } from '../graph/tensor.ts';
import { conv2d } from '../ops/convolution.ts';
import { nms, topK } from '../ops/selection.ts';
import { Random } from '../random.ts';
import { Program } from './program.ts';

/** The relative errors that rounding can explain. A wrong index gives about 1. */
const tolerances = { f32: 1e-4, auto: 2e-2 };

/** Small graphs that reach each kind of kernel that is written for the GPU alone. */
function createProbes(): [name: string, probe: Tensor][] {
  const random = new Random(1);
  const draw = (shape: Shape): Tensor =>
    tensor(
      Array.from({ length: sizeOf(shape) }, () => random.next() - 0.5),
      shape,
    );
  const x = draw([1, 7, 6, 64]);
  const layers = [
    ['a wide convolution', draw([60, 3, 3, 64]), 1],
    ['a convolution of many filters', draw([72, 3, 3, 64]), 1],
    ['a pointwise convolution', draw([10, 1, 1, 64]), 1],
    ['a depthwise convolution', draw([64, 3, 3, 1]), 64],
  ] as const;
  const boxes = draw([1, 90, 4]).add(tensor([0, 0, 1, 1]));
  const groups = tensor(new Int32Array(90), [1, 90]);
  return [
    ...layers.flatMap(([name, filter, groups]) => {
      const y = conv2d(x, filter, { stride: 2, padding: 1, groups });
      return [y, ...gradients(y.square().sum(), [x, filter])].map((probe): [string, Tensor] => [name, probe]);
    }),
    ['a sum', x.square().sum()],
    ['top-k', topK(x.reshape([2, -1]), 20)],
    ['NMS', nms(boxes, groups, { iou: 0.5, limit: 40 })],
  ];
}

function agree(actual: TypedArray, expected: TypedArray, tolerance: number): boolean {
  let [distance, norm] = [0, 0];
  expected.forEach((value, at) => {
    distance += (actual[at] - value) ** 2;
    norm += value ** 2;
  });
  return distance <= (expected instanceof Float32Array ? tolerance ** 2 * norm : 0);
}

/** Throws unless the GPU gives the CPU's results. It blocks, since choosing a device is synchronous. */
export function checkGpuAgainstCpu(): void {
  const probes = createProbes();
  const roots = probes.map(([, probe]) => probe);
  const cpu = { device: 'cpu', path: addon.cpuPaths[0], precision: 'f32', threads: 1 } as const;
  const expected = Program.once(roots, cpu).runBlocking();
  for (const precision of ['f32', 'auto'] as const) {
    const actual = Program.once(roots, { ...cpu, device: 'cuda', path: 'cuda', precision }).runBlocking();
    const wrong = probes.find((_, index) => !agree(actual[index], expected[index], tolerances[precision]));
    if (wrong) {
      throw new Error(
        `The GPU and the CPU disagree on ${wrong[0]} with precision '${precision}'. ` +
          'Report this with the name of the card.',
      );
    }
  }
}
