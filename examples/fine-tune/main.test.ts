import { readFile } from 'node:fs/promises';
import { createDetector, loadDetector } from '@det/models';
import { generateScenes } from '@det/train';
import { expect, test } from 'vitest';
import { example } from '../fixtures/example.ts';

test("a checkpoint learns a data set's classes, from its own weights", async () => {
  const { path, run } = example('fine-tune');
  await generateScenes(path('scenes'), { size: 64, train: 24, val: 2, test: 0 });
  const start = await createDetector('faster-rcnn-resnet18-fpn', {
    classes: ['dog', 'square'],
    size: 64,
    weights: 'none',
    seed: 7,
    config: { stemChannels: 8, channels: 16, headWidth: 16, trainingProposals: 20, sampledRegions: 8 },
  });
  await start.save(path('start.safetensors'));

  const stdout = await run('scenes', 'start.safetensors');
  const tuned = await loadDetector(path(/The detector: (.*)/.exec(stdout)[1]));
  expect(tuned.classes).toEqual(['circle', 'square', 'triangle']);

  const epochs = (await readFile(path('runs/fine-tune/metrics.jsonl'), 'utf8')).trim().split('\n');
  const loss = (line: string) =>
    Object.values<number>(JSON.parse(line).losses).reduce((sum, term) => sum + term);
  // The first line scores the model before it trains.
  expect(loss(epochs.at(-1))).toBeLessThan(0.8 * loss(epochs[1]));

  // Another seed's filters would lie as far from these as they do from zero.
  const [before, after] = await Promise.all(
    [start, tuned].map(({ network }) => network.variables().get('backbone.stem.weight').data()),
  );
  const distance = Math.hypot(...before.map((value, at) => value - after[at]));
  expect(distance).toBeGreaterThan(0);
  expect(distance).toBeLessThan(0.2 * Math.hypot(...before));
});
