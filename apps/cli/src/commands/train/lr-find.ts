import type { Ranks } from '@det/core';
import { sealed, writeFileAtomically } from '@det/core/internal';
import { findLearningRate, linePlot, type RateCurve } from '@det/train';
import type { ForceFlag } from '../../flags/force.ts';
import { checkOutputs } from '../../output-files.ts';
import { onEveryRank } from '../../ranks.ts';
import { print, warn } from '../../terminal.ts';
import { EventDisplay } from './event-display.ts';
import { startingModel } from './model.ts';
import { openTraining, type StepFlags } from './steps.ts';

interface Flags extends StepFlags, ForceFlag {
  out: string;
  steps?: number;
  from?: number;
  to?: number;
  json?: boolean;
}

function plotCurve({ points, lowest, suggestion }: RateCurve): Promise<string> {
  // The loss that ended the sweep may be large enough to flatten all the others.
  const ceiling = 2 * points[0].smoothed;
  const lineOf = (name: 'loss' | 'smoothed') => ({
    name,
    points: points.map((point) => [point.rate, point[name] > ceiling ? null : point[name]] as const),
  });
  return linePlot({
    x: { label: 'learning rate', log: true, format: '.0e' },
    y: { label: 'loss' },
    lines: [lineOf('loss'), lineOf('smoothed')],
    markers: [
      { x: lowest, label: 'lowest' },
      ...(suggestion ? [{ x: suggestion, label: `suggested: ${suggestion}` }] : []),
    ],
  });
}

export const run = (flags: Flags): Promise<void> => onEveryRank((ranks) => findRate(flags, ranks));

async function findRate(flags: Flags, ranks: Ranks): Promise<void> {
  const { out, steps, from, to, json } = flags;
  await ranks.first(() => {
    if (/\.svg$/i.test(out)) return checkOutputs([out], flags);
    throw new Error(`The plot is an SVG file, so --out must end in .svg, but is ${out}.`);
  });
  const { model, dataset, options } = await openTraining(flags, ranks, (data) => startingModel(flags, data));
  const display = new EventDisplay();
  const sweep = { ...options, steps, from, to, onProgress: display.show.bind(display) };
  const curve = await findLearningRate(model, dataset, sweep).finally(() => display.clear());
  await ranks.first(async () => writeFileAtomically(out, [sealed(Buffer.from(await plotCurve(curve)), out)]));
  const { lowest, suggestion } = curve;
  if (!suggestion)
    warn('The loss did not clearly fall and then rise. Try more --steps, a lower --from or a higher --to.');
  if (json) return print(JSON.stringify(curve));
  await print(`The loss is lowest at a rate of ${lowest.toPrecision(2)}. The plot is in ${out}`);
  if (suggestion) await print(`Suggested: --learning-rate ${suggestion}`);
}
