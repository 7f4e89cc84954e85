import { type CheckpointFacts, describeCheckpoint, type TrainingFacts } from '@det/train';
import { describeAp, isStart, scoredFields } from '@det/train/internal';
import { print, printTable } from '../../terminal.ts';
import { formatCount, formatDuration } from '../../wording.ts';
import { megabytes } from './megabytes.ts';

/** A row without a value is left out. */
type Row = [name: string, value: string | false | undefined];

const mostClasses = 100;

/** A longer value, such as a whole plan of layers, is left to `--json`. */
const longestValue = 60;

function showValue(value: unknown): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.length > longestValue ? '…' : text;
}

const inPairs = (settings: object): string =>
  Object.entries(settings)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name} ${showValue(value)}`))
    .join(', ');

function trainingRows({
  step,
  steps,
  epoch,
  seconds,
  isFinished,
  images,
  recipe,
  best,
}: TrainingFacts): Row[] {
  const length = isFinished === false && steps ? `${step} of ${steps} steps` : formatCount(step, 'step');
  const descent = step > 0 ? `${length} (${epoch.toFixed(1)} epochs) in ` : '';
  const scores = best &&
    best.box.ap !== null && [
      describeAp(best.box.ap, best.interval),
      ...scoredFields(best).map(
        ({ name, figures }) => `${name} ${describeAp(figures.ap, best[`${name}Interval`])}`,
      ),
    ];
  const moment =
    best && isStart(best)
      ? 'before the first step'
      : best?.stage
        ? `after ${best.stage}`
        : `at epoch ${best?.epoch.toFixed(1)}`;
  return [
    [
      'training',
      `${descent}${formatDuration(seconds)}${images ? `, on ${formatCount(images, 'image')}` : ''}`,
    ],
    ['options', step > 0 && recipe && inPairs(recipe)],
    ["run's best", scores && `${scores.join(', ')} on ${formatCount(best.images, 'image')}, ${moment}`],
  ];
}

function rowsOf(facts: CheckpointFacts): Row[] {
  const { classes, parameters, preprocessing, training } = facts;
  const { size, fit, shorterSide } = preprocessing;
  const more = classes.length > mostClasses ? ', … (--json lists them all)' : '';
  const resumes = facts.isResumable ? ', with the state that --resume needs' : '';
  const shorter = shorterSide ? `, and at most ${shorterSide} px on the shorter` : '';
  return [
    ['file', `${facts.file} (${megabytes(facts.bytes)}${resumes})`],
    [
      'model',
      facts.model === 'custom' ? 'custom: it loads only in the program that composes it' : facts.model,
    ],
    ['config', inPairs(facts.config)],
    ['parameters', parameters?.toLocaleString('en')],
    ['weights', facts.isQuantized ? 'quantized to int8' : 'floating point'],
    ['outputs', facts.outputs?.join(', ')],
    ['size', fit === 'stretch' ? `${size} px, stretched` : `${size} px on the longer side${shorter}`],
    ['threshold', facts.threshold?.toString()],
    ['licence', facts.licence ?? 'not recorded'],
    [formatCount(classes.length, 'class', 'classes'), classes.slice(0, mostClasses).join(', ') + more],
    ...(training ? trainingRows(training) : []),
  ];
}

export async function printCheckpoint(file: string, json?: boolean): Promise<void> {
  const facts = await describeCheckpoint(file);
  if (json) return print(JSON.stringify(facts));
  await printTable(
    rowsOf(facts).flatMap(([name, value]) => (value ? [[name, value]] : [])),
    2,
  );
}
