import { measurePeak, type Peak, type Pixels, Random, resolveTarget, type Timing } from '@det/core';
import { shareOfPeak } from '@det/core/internal';
import { createDetector, type Detector, isModelName } from '@det/models';
import { resolveSource } from '@det/models/internal';
import { type ModelFlags, openModel } from '../open-model.ts';
import { note, print, printTable } from '../terminal.ts';

interface Flags extends ModelFlags {
  runs: number;
  threshold?: number;
  json?: boolean;
}

/** All the calls of one kernel, or of one kernel on operands of the same shapes. */
interface Row extends Pick<Timing, 'kernel' | 'shapes' | 'milliseconds'> {
  calls: number;
  /** Of the calls whose work is known, if there are any. */
  shareOfPeak: number | null;
}

/** Times are in milliseconds. */
interface Figures {
  first: number;
  latency: number;
  imagesPerSecond: number;
  peak: Peak;
  kernels: Row[];
  shapes: Row[];
}

const slowestShown = 12;

const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

function noise(): Pixels {
  const [width, height, random] = [640, 480, new Random('bench')];
  return { width, height, data: Uint8Array.from({ length: 3 * width * height }, () => 256 * random.next()) };
}

async function openAnyModel(flags: Flags): Promise<Detector> {
  const { model, weights, size, config, device, precision, threads } = flags;
  const isUntrained =
    model &&
    isModelName(model) &&
    (weights ? weights === 'none' : (await resolveSource(model, undefined, 'detect')).kind === 'untrained');
  if (!isUntrained) return openModel(flags);
  note(`${model} is untrained here, with 80 classes. A trained one finds more, which takes longer.`);
  const classes = Array.from({ length: 80 }, (_, index) => `class ${index}`);
  return createDetector(model, { classes, weights: 'none', size, config, device, precision, threads });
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

const sum = <Figure extends string>(rows: readonly Record<Figure, number>[], figure: Figure): number =>
  rows.reduce((total, row) => total + row[figure], 0);

/** Slowest first. */
function sumBy(timings: readonly Timing[], peak: Peak, shapesOf: (timing: Timing) => string): Row[] {
  const groups = new Map<string, Timing[]>();
  for (const timing of timings) {
    const key = timing.kernel + shapesOf(timing);
    groups.set(key, [...(groups.get(key) ?? []), timing]);
  }
  const rows = [...groups.values()].map((group) => {
    const known = group.filter(({ maySkip }) => !maySkip);
    const [milliseconds, operations, bytes] = (['milliseconds', 'operations', 'bytes'] as const).map(
      (figure) => sum(known, figure),
    );
    return {
      kernel: group[0].kernel,
      shapes: shapesOf(group[0]),
      calls: group.length,
      milliseconds: sum(group, 'milliseconds'),
      shareOfPeak:
        known.length > 0 ? shareOfPeak({ ...group[0], milliseconds, operations, bytes }, peak) : null,
    };
  });
  return rows.sort((a, b) => b.milliseconds - a.milliseconds);
}

async function measure(
  detector: Detector,
  image: string | Pixels,
  { runs, threshold }: Flags,
): Promise<Figures> {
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
  const kernels = sumBy(timings, peak, () => '');
  const shapes = sumBy(timings, peak, (timing) => timing.shapes);
  return { first, latency, imagesPerSecond, peak, kernels, shapes };
}

async function printFigures(detector: Detector, measured: Figures): Promise<void> {
  const { first, latency, imagesPerSecond, peak, kernels, shapes } = measured;
  const total = sum(kernels, 'milliseconds');
  const percent = (share: number): string => `${(100 * share).toFixed(0)}%`;
  const figures = (row: Row): string[] => [
    String(row.calls),
    row.milliseconds.toFixed(2),
    percent(row.milliseconds / total),
    row.shareOfPeak === null ? '' : percent(row.shareOfPeak),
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
        'measured peak',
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

export async function run(file: string | undefined, flags: Flags): Promise<void> {
  const detector = await openAnyModel(flags);
  if (!file) note('Timing 640×480 pixels of noise. Name a photo to include its decoding and its objects.');
  const figures = await measure(detector, file ?? noise(), flags);
  await (flags.json ? print(JSON.stringify(figures)) : printFigures(detector, figures));
}
