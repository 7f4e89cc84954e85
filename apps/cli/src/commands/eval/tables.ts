import type { Figures, MetricName, Metrics } from '@det/train';
import { describeAp, type Evaluation, scoredFields } from '@det/train/internal';
import { print, printTable } from '../../terminal.ts';
import { formatFigure } from '../../wording.ts';

const headings: [keyof Figures, string][] = [
  ['ap', 'AP'],
  ['ap50', 'AP50'],
  ['ap75', 'AP75'],
  ['apSmall', 'small'],
  ['apMedium', 'medium'],
  ['apLarge', 'large'],
  ['ar100', 'recall'],
];

function printClasses({ box, classes }: Metrics, metric: MetricName): Promise<void> {
  const columns = headings.filter(([key]) => key === 'ap' || (metric === 'coco' && box[key] !== null));
  const row = (name: string, objects: number, figures: Figures): string[] => [
    name,
    String(objects),
    ...columns.map(([key]) => formatFigure(figures[key] ?? null)),
  ];
  const total = classes.reduce((sum, { objects }) => sum + objects, 0);
  return printTable([
    ['class', 'objects', ...columns.map(([, heading]) => heading)],
    ...classes.map((figures) => row(figures.name, figures.objects, figures)),
    row('all classes', total, box),
  ]);
}

/** Prints a table of the boxes' figures by class, and one for each instance field that was scored, and each AP's interval. */
export async function printMetrics(metrics: Evaluation, metric: MetricName): Promise<void> {
  await printClasses(metrics, metric);
  for (const { name, words, figures } of scoredFields(metrics)) {
    await print();
    await print(`${words.title}s`);
    const classes = metrics.classes.map((one) => ({ ...one, ...one[name] }));
    await printClasses({ box: figures, classes }, metric);
  }
  await print();
  await print(describeAp(metrics.box.ap, metrics.interval));
  for (const { name, words, figures } of scoredFields(metrics))
    await print(`${words.title} ${describeAp(figures.ap, metrics[`${name}Interval`])}`);
}
