import { mention } from '@det/core/wording';
import { fields } from '../fields/fields.ts';
import { describeInterval } from '../metrics/interval.ts';
import { counted, decimal, tenths } from '../report/markup.ts';
import type { ComparedRun, Comparison, Difference, Scored } from './comparison.ts';

/** Plain text, for the terminal and the page alike. The first row has the headings, and each other one a run. */
export interface Table {
  title: string;
  rows: string[][];
}

function differenceCell({ ap, noise }: Difference): string {
  const signed = `${ap < 0 ? '-' : '+'}${decimal(Math.abs(ap))}`;
  return noise === undefined ? signed : `${signed} ± ${decimal(noise)}`;
}

function scoreTable({ runs }: Comparison, scored: Scored, title: string): Table[] {
  if (!runs.some(({ scores }) => scores[scored])) return [];
  const rows = runs.map(({ name, scores, images }, at) => {
    const { ap = null, ap50 = null, interval, difference } = scores[scored] ?? {};
    const absent = ap === null ? 'no score' : at === 0 ? 'baseline' : 'no baseline';
    return [
      name,
      difference?.verdict ?? absent,
      decimal(ap),
      difference ? differenceCell(difference) : '',
      interval ? describeInterval(interval) : '',
      decimal(ap50),
      ap === null ? '' : String(images),
    ];
  });
  return [
    { title, rows: [['run', 'verdict', 'AP', 'difference', "AP's 95% interval", 'AP50', 'photos'], ...rows] },
  ];
}

/** Nested options by their dotted names, each value as text. */
function flatten(settings: object, prefix = ''): [string, string][] {
  return Object.entries(settings).flatMap(([name, value]): [string, string][] => {
    if (value === undefined) return [];
    if (value?.constructor === Object) return flatten(value, `${prefix}${name}.`);
    return [[prefix + name, typeof value === 'string' ? value : JSON.stringify(value)]];
  });
}

/** The settings in which the runs differ. Architectures have their own options, so those count only within one. */
function differingSettings(runs: readonly ComparedRun[]): { names: string[]; values: Map<string, string>[] } {
  const isOneModel = new Set(runs.map(({ settings }) => settings.model).filter(Boolean)).size <= 1;
  const values = runs.map(
    ({ settings: { model, config, epochs, ...rest } }) =>
      new Map(flatten({ ...rest, ...(isOneModel && { config }) })),
  );
  // A run whose last checkpoint is gone does not tell its options of training.
  const telling = values.filter((one) => one.has('trainingImages'));
  const names = [...new Set(values.flatMap((one) => [...one.keys()]))].filter((name) => {
    const known = [...telling, ...values.filter((one) => one.has(name))];
    return new Set(known.map((one) => one.get(name))).size > 1;
  });
  return { names, values };
}

function trainingTable({ runs }: Comparison): Table {
  const { names, values } = differingSettings(runs);
  const rows = runs.map(({ name, settings, epoch, step, steps, seconds, isFinished }, at) => [
    name,
    String(settings.model ?? '?'),
    String(tenths(epoch)),
    isFinished === false && steps ? `${step} of ${steps}` : String(step),
    (seconds / 60).toFixed(1),
    ...names.map((setting) => values[at].get(setting) ?? (values[at].has('trainingImages') ? 'unset' : '?')),
  ]);
  const headings = names.map((name) => (name === 'minutes' ? 'minutes given' : name));
  return { title: 'Training', rows: [['run', 'model', 'epochs', 'steps', 'minutes', ...headings], ...rows] };
}

/** The scores of the boxes and of each instance field, and then the runs' lengths with the settings that differ. */
export const comparisonTables = (comparison: Comparison): Table[] => [
  ...scoreTable(comparison, 'box', 'Boxes'),
  ...fields.flatMap(({ name, words }) => scoreTable(comparison, name, `${words.title}s`)),
  trainingTable(comparison),
];

/** Where the scores are from, and what their noise covers, a sentence each. */
export function explainComparison({ runs, split }: Comparison): string[] {
  const noise = '± is the noise from the choice of photos, at 95% confidence. Another seed moves AP too.';
  if (split)
    return [
      `Each run's best checkpoint was scored on the ${counted(runs[0].images, 'photo')} of the ${split} split.`,
      noise,
    ];
  const differences = runs.flatMap(({ scores }) =>
    Object.values(scores).flatMap(({ difference }) => difference ?? []),
  );
  return [
    "The scores are those of each run's best validation.",
    ...(differences.some((one) => one.noise !== undefined) ? [noise] : []),
    ...(differences.some(({ verdict }) => verdict === 'within noise')
      ? [`${mention('data')} compares the runs photo by photo, which tells smaller differences from noise.`]
      : []),
  ];
}
