import { measurePeak, type Pixels, Random, resolveTarget, shareOfPeak, type Timing } from '@det/core';
import { createDetector, type Detector, isModelName } from '@det/models';
import { type ModelFlags, openModel } from '../open-model.ts';
import { note, print, printTable } from '../terminal.ts';

interface Flags extends ModelFlags {
  runs: number;
  threshold?: number;
  json?: boolean;
}

/** All the calls of one kernel, or of one kernel on operands of the same shapes. */
interface Row extends Timing {
  calls: number;
}

const slowestShown = 12;

const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

function noise(): Pixels {
  const [width, height, random] = [640, 480, new Random('bench')];
  return { width, height, data: Uint8Array.from({ length: 3 * width * height }, () => 256 * random.next()) };
}

async function openAnyModel(flags: Flags): Promise<Detector> {
  const { model, weights, size, device, precision, threads } = flags;
  if (!model || weights || !isModelName(model)) return openModel(flags);
  note(`${model} is untrained here, with 80 classes. A trained one finds more, which takes a little longer.`);
  const classes = Array.from({ length: 80 }, (_, index) => `class ${index}`);
  return createDetector(model, { classes, weights: 'none', size, device, precision, threads });
}

async function repeat<Result>(count: number, work: () => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  while (results.length < count) results.push(await work());
  return results;
}

async function time(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Slowest first. */
function sumBy(timings: readonly Timing[], shapesOf: (timing: Timing) => string): Row[] {
  const rows = new Map<string, Row>();
  for (const timing of timings) {
    const [kernel, shapes] = [timing.kernel, shapesOf(timing)];
    const row = rows.get(kernel + shapes) ?? {
      kernel,
      shapes,
      calls: 0,
      milliseconds: 0,
      operations: 0,
      bytes: 0,
    };
    row.calls++;
    for (const figure of ['milliseconds', 'operations', 'bytes'] as const) row[figure] += timing[figure];
    rows.set(kernel + shapes, row);
  }
  return [...rows.values()].sort((a, b) => b.milliseconds - a.milliseconds);
}

export async function run(file: string | undefined, flags: Flags): Promise<void> {
  const { runs, threshold, json } = flags;
  const detector = await openAnyModel(flags);
  if (!file) note('Timing 640×480 pixels of noise. Name a photo to include its decoding and its objects.');
  const image = file ?? noise();
  const detect = () => detector.detect(image, { threshold });
  const first = await time(detect);
  const latency = median(await repeat(runs, () => time(detect)));
  const imagesPerSecond =
    (1000 * runs) / (await time(() => detector.detect(Array(runs).fill(image), { threshold })));
  const profiles = await repeat(Math.min(runs, 9), () => detector.profile(image, { threshold }));
  const timings = profiles[0].map((timing, at) => ({
    ...timing,
    milliseconds: median(profiles.map((profile) => profile[at].milliseconds)),
  }));
  const peak = await measurePeak(detector.engine);
  const withShare = (row: Row) => ({ ...row, shareOfPeak: shareOfPeak(row, peak) });
  const kernels = sumBy(timings, () => '').map(withShare);
  const shapes = sumBy(timings, (timing) => timing.shapes).map(withShare);
  if (json) return print(JSON.stringify({ first, latency, imagesPerSecond, peak, kernels, shapes }));

  const total = kernels.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
  const percent = (share: number): string => `${(100 * share).toFixed(0)}%`;
  const figures = (row: (typeof kernels)[number]): string[] => [
    String(row.calls),
    row.milliseconds.toFixed(2),
    percent(row.milliseconds / total),
    percent(row.shareOfPeak),
  ];
  const headings = ['calls', 'ms', 'of the time', 'of the peak'];
  const { device, path, threads } = resolveTarget(detector.engine);
  const billions = (value: number): string => (value / 1e9).toFixed(0);
  await print(
    `${detector.name} at size ${detector.preprocessing.size}, on ${device === 'cuda' ? 'the GPU' : `${threads} × ${path}`}`,
  );
  await printTable(
    [
      ['first image', `${first.toFixed(0)} ms`],
      ['each later one', `${latency.toFixed(1)} ms, of which ${total.toFixed(1)} in kernels`],
      ['many at once', `${imagesPerSecond.toFixed(1)} images a second`],
      [
        "the machine's peak",
        `${billions(peak.operationsPerSecond)} GFLOP/s and ${billions(peak.bytesPerSecond)} GB/s`,
      ],
    ],
    2,
  );
  await print();
  await printTable([['operation', ...headings], ...kernels.map((row) => [row.kernel, ...figures(row)])]);
  await print();
  const slowest = shapes.slice(0, slowestShown).map((row) => [row.kernel, row.shapes, ...figures(row)]);
  await printTable([['slowest', 'operands', ...headings], ...slowest], 2);
}
