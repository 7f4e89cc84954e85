import { join } from 'node:path';
import type { Ranks } from '@det/core';
import {
  analyse,
  type Dataset,
  detectionLimitWarning,
  detectSplit,
  type MetricName,
  readDetections,
  type SplitDetections,
  selectSplit,
  writeReport,
  writeResults,
} from '@det/train';
import { evaluateDetections, evaluationReportPath, fields } from '@det/train/internal';
import { announceDevice } from '../../device.ts';
import { detectOptionsOf } from '../../flags/detection.ts';
import { addProposals, nameOfData, openData } from '../../open-data.ts';
import { openModel } from '../../open-model.ts';
import { checkOutputs } from '../../output-files.ts';
import { withImageProgress } from '../../progress.ts';
import { onEveryRank, openInTurn } from '../../ranks.ts';
import { note, print, warn } from '../../terminal.ts';
import { formatCount } from '../../wording.ts';
import type { EvalFlags } from './flags.ts';
import { scoreProposals } from './proposals.ts';
import { printMetrics } from './tables.ts';

type Flags = EvalFlags & { metric: MetricName };

async function scoreModel(
  data: Dataset,
  split: string,
  flags: Flags,
  ranks: Ranks,
): Promise<SplitDetections> {
  const { metric, iou, oksSigmas, rename } = flags;
  const model = await openInTurn(ranks, () => openModel(flags));
  announceDevice(model);
  const labelled = await addProposals(data, flags, { model, split });
  const options = { ...detectOptionsOf(flags), split, metric, iou, oksSigmas, rename, ranks };
  return withImageProgress((onProgress) =>
    detectSplit(model, labelled, { ...options, onProgress, onWarning: warn }),
  );
}

async function scoreFile(file: string, data: Dataset, split: string, flags: Flags): Promise<SplitDetections> {
  const { metric, iou, oksSigmas, threshold = -Infinity, maxDetections } = flags;
  const samples = selectSplit(data, split);
  const lists = await readDetections(file, data, samples, { onWarning: warn });
  const warning = (metric === 'coco' || maxDetections) && detectionLimitWarning(samples, maxDetections);
  if (warning) warn(warning);
  const kept = lists.map((list) => list.filter(({ score }) => score > threshold));
  const given = fields.filter(({ name }) => lists.some((list) => list.some((detection) => detection[name])));
  const metrics = evaluateDetections(samples, kept, {
    classes: data.classes,
    metric,
    iou,
    oksSigmas,
    maxDetections,
    ...Object.fromEntries(given.map(({ target }) => [target, true])),
  });
  for (const { name, words } of given) {
    if (!metrics[name]) warn(`The labels have no ${words.labels}, so only boxes are scored.`);
  }
  return { samples, detections: kept, metrics };
}

type AnyFlags = Flags | (EvalFlags & { metric: 'proposals' });

export const run = (flags: AnyFlags): Promise<void> => onEveryRank((ranks) => score(flags, ranks));

async function score(flags: AnyFlags, ranks: Ranks): Promise<void> {
  // Only a model's detections are shared out.
  if (ranks.rank > 0 && (flags.metric === 'proposals' || flags.detections)) return;
  if (flags.metric === 'proposals') return scoreProposals(flags);
  const { model, detections, saveDetections, metric, iou, out, json } = flags;
  if (flags.counts) throw new Error('--counts goes with --metric proposals.');
  if (!model && !detections) throw new Error('Say what to score: --model CHECKPOINT or --detections FILE.');
  const report = out === undefined ? undefined : join(out, 'report.html');
  await checkOutputs([saveDetections, report], flags, [detections, ...flags.data, flags.proposals, model]);
  // A training run's report is det's too, but no evaluation's.
  if (out !== undefined && !flags.force) await evaluationReportPath(out);
  const data = await (detections ? openData(flags) : ranks.together(() => openData(flags)));
  // Detections from elsewhere know nothing of a split that det drew.
  const split = flags.split ?? (detections && data.seededSplit ? 'all' : 'val');
  const scored = await (detections
    ? scoreFile(detections, data, split, flags)
    : scoreModel(data, split, flags, ranks));
  if (ranks.rank > 0) return;
  const { samples, metrics } = scored;
  if (saveDetections) await writeResults(saveDetections, data, samples, scored.detections);
  const heading = `Split ${split}, ${formatCount(samples.length, 'image')}, metric ${metric}${iou ? ` at IoU ${iou}` : ''}`;
  if (report) {
    const { maxDetections, threshold, reportPhotos } = flags;
    const analysis = analyse(samples, scored.detections, data.classes, {
      metric,
      iou,
      maxDetections,
      threshold,
    });
    const title = `${detections ?? model} on ${nameOfData(flags.data)}`;
    await writeReport(report, { title, subtitle: heading, reportPhotos, findings: { analysis, metrics } });
    note(`Report: ${report}`);
  }
  if (json) return print(JSON.stringify(metrics));
  await print(heading);
  await print();
  await printMetrics(metrics, metric);
}
