import {
  type Dataset,
  detectionLimitWarning,
  type EvaluateOptions,
  evaluate,
  type Figures,
  type MetricName,
  type Metrics,
  readDetections,
  scoreDetections,
  selectSplit,
} from '@det/train';
import { type DataFlags, openData } from '../open-data.ts';
import { type ModelFlags, openModel } from '../open-model.ts';
import { withProgress } from '../progress.ts';
import { print, printTable, warn } from '../terminal.ts';
import { formatCount, formatFigure } from '../wording.ts';

interface Flags extends DataFlags, ModelFlags, Omit<EvaluateOptions, 'onProgress' | 'onWarning'> {
  metric: MetricName;
  detections?: string;
  json?: boolean;
}

const headings: [keyof Figures, string][] = [
  ['ap', 'AP'],
  ['ap50', 'AP50'],
  ['ap75', 'AP75'],
  ['apSmall', 'small'],
  ['apMedium', 'medium'],
  ['apLarge', 'large'],
  ['ar100', 'recall'],
];

async function scoreModel(data: Dataset, split: string, flags: Flags): Promise<Metrics> {
  const { metric, iou, threshold, nms, maxDetections, rename } = flags;
  const model = await openModel(flags);
  return withProgress((progress) =>
    evaluate(model, data, {
      ...{ split, metric, iou, threshold, nms, maxDetections, rename },
      onProgress: ({ done, total }) => progress.show(done / total, `image ${done} of ${total}`),
      onWarning: warn,
    }),
  );
}

async function scoreFile(file: string, data: Dataset, split: string, flags: Flags): Promise<Metrics> {
  const { metric, iou, threshold = -Infinity, maxDetections } = flags;
  const samples = selectSplit(data, split);
  const lists = await readDetections(file, data, samples);
  const warning = (metric === 'coco' || maxDetections) && detectionLimitWarning(samples, maxDetections);
  if (warning) warn(warning);
  const kept = lists.map((list) => list.filter(({ score }) => score > threshold));
  return scoreDetections(samples, kept, { classes: data.classes, metric, iou, maxDetections });
}

function printMetrics({ box, classes }: Metrics, { metric }: Flags): Promise<void> {
  const columns = headings.filter(([key]) => key === 'ap' || (metric === 'coco' && box[key] !== null));
  const row = (name: string, objects: number, figures: Figures): string[] => [
    name,
    String(objects),
    ...columns.map(([key]) => formatFigure(figures[key])),
  ];
  const total = classes.reduce((sum, { objects }) => sum + objects, 0);
  return printTable([
    ['class', 'objects', ...columns.map(([, heading]) => heading)],
    ...classes.map((figures) => row(figures.name, figures.objects, figures)),
    row('all classes', total, box),
  ]);
}

export async function run(flags: Flags): Promise<void> {
  const { model, detections, metric, iou, json } = flags;
  if (!model && !detections) throw new Error('Say what to score: --model CHECKPOINT or --detections FILE.');
  const data = await openData(flags);
  // Detections from elsewhere know nothing of a split that det drew.
  const split = flags.split ?? (detections && data.seededSplit ? 'all' : 'val');
  const metrics = await (detections
    ? scoreFile(detections, data, split, flags)
    : scoreModel(data, split, flags));
  if (json) return print(JSON.stringify(metrics));
  const images = formatCount(selectSplit(data, split).length, 'image');
  await print(`Split ${split}, ${images}, metric ${metric}${iou ? ` at IoU ${iou}` : ''}`);
  await print();
  await printMetrics(metrics, flags);
}
