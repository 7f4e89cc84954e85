import { existsSync } from 'node:fs';
import {
  type CheckedDataset,
  checkDataset,
  drawSamples,
  type KeypointStatistics,
  type LoadDatasetOptions,
  type Statistics,
  selectSplit,
} from '@det/train';
import { representativeSamples } from '@det/train/internal';
import type { ForceFlag } from '../../flags/force.ts';
import { describeProblem } from '../../open-data.ts';
import { checkOutputs } from '../../output-files.ts';
import { note, print, printTable } from '../../terminal.ts';
import { formatCount } from '../../wording.ts';

interface Flags extends LoadDatasetOptions, ForceFlag {
  sheet?: string;
  json?: boolean;
}

const imagesOnSheet = 24;

function splitRows({ splits }: Statistics): string[][] {
  const columns = ['images', 'background', 'objects', 'crowds', 'masks', 'most'] as const;
  return [
    ['split', ...columns.map((column) => (column === 'most' ? 'most in one image' : column))],
    ...Object.entries(splits).map(([name, counts]) => [
      name,
      ...columns.map((column) => String(counts[column])),
    ]),
  ];
}

function classRows({ splits, classes }: Statistics): string[][] {
  const total = Object.values(splits).reduce((sum, { objects }) => sum + objects, 0);
  return [
    ['class', ...Object.keys(splits), 'share', 'images', 'small', 'medium', 'large', 'median side'],
    ...classes.map(({ name, objects, images, small, medium, large, medianSide }) => [
      name,
      ...Object.values(objects).map(String),
      `${((100 * (small + medium + large)) / total).toFixed(1)}%`,
      ...[images, small, medium, large].map(String),
      medianSide === null ? '-' : `${Math.round(medianSide)} px`,
    ]),
  ];
}

const keypointRows = (keypoints: readonly KeypointStatistics[]): string[][] => [
  ['keypoint', 'visible', 'hidden', 'in a mirror'],
  ...keypoints.map(({ name, visible, hidden, twin }) => [
    name,
    String(visible),
    String(hidden),
    twin ?? 'unknown',
  ]),
];

async function printReport({
  dataset: { format, classes, problems },
  statistics,
}: CheckedDataset): Promise<void> {
  await print(`Format ${format}, ${formatCount(classes.length, 'class', 'classes')}`);
  const ofPoints = statistics.keypoints ? [keypointRows(statistics.keypoints)] : [];
  for (const rows of [splitRows(statistics), classRows(statistics), ...ofPoints]) {
    await print();
    await printTable(rows);
  }
  await print();
  await print(problems.length > 0 ? `${formatCount(problems.length, 'problem')}:` : 'No problems.');
  for (const problem of problems) await print(describeProblem(problem));
}

function printJson({
  dataset: { format, classes, keypoints, problems },
  statistics,
}: CheckedDataset): Promise<void> {
  const counts = Object.entries(statistics.splits).map(([name, { images, objects }]) => [
    name,
    { images, objects },
  ]);
  return print(JSON.stringify({ format, classes, keypoints, splits: Object.fromEntries(counts), problems }));
}

async function drawSheet({ dataset, unreadable }: CheckedDataset, file: string): Promise<void> {
  const broken = new Set(unreadable);
  const readable = Object.values(dataset.splits).flatMap((split) =>
    split.filter(({ file }) => !broken.has(file)),
  );
  if (readable.length === 0) throw new Error('There is no image to draw. Name their folder with --images.');
  const samples = representativeSamples(readable, imagesOnSheet);
  await drawSamples(samples, dataset, file);
  note(`Drew ${formatCount(samples.length, 'image')} in ${file}`);
}

export async function run(paths: string[], { sheet, json, force, ...reading }: Flags): Promise<void> {
  await checkOutputs([sheet], { force });
  const checked = await checkDataset(paths, reading);
  await (json ? printJson(checked) : printReport(checked));
  if (sheet) await drawSheet(checked, sheet);
  if (checked.unreadable.length > 0) {
    const remedy = selectSplit(checked.dataset, 'all').some(({ file, image }) => image || existsSync(file))
      ? 'The first problems say which, and what to do.'
      : 'No image was found: name their folder with --images.';
    throw new Error(
      `${formatCount(checked.unreadable.length, 'file')} cannot be read, which stops training. ${remedy}`,
    );
  }
}
