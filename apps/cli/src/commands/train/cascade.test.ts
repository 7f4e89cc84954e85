import { fileURLToPath } from 'node:url';
import { generateScenes } from '@det/train';
import { expect, test } from 'vitest';
import { expectFailure, workspace } from '../../fixtures/det.ts';

const { det, path } = workspace();
const fixture = (name: string) =>
  fileURLToPath(
    new URL(`../../../../../packages/models/src/detectors/viola-jones/fixtures/${name}`, import.meta.url),
  );

test("det detect takes one of OpenCV's cascades", async () => {
  const { stdout } = await det(['detect', fixture('picture.png'), '--model', fixture('older.xml'), '--json']);
  expect(JSON.parse(stdout).detections[0]).toMatchObject({ label: 'older', classId: 0 });
});

test('a cascade trains on the class that --class picks, and the command that it prints scores it', async () => {
  await generateScenes(path('scenes'), { size: 64, train: 8, val: 2, test: 2 });
  const command =
    'train --data scenes --model viola-jones --out run --size 64 --config {"stages":2,"features":50}';
  expectFailure(await det(command), /3: circle, square, triangle. Pick one with `--class NAME`/);
  const { stdout } = await det(`${command} --class square`);
  expect(stdout).toMatch(/^Trained in \d+ s\.\nBest on val: AP \S+ \(.+\) {2}AP50 \S+, in run/);
  const [, next] = /^Next: det (.*)$/m.exec(stdout);
  expect(JSON.parse((await det(`${next} --json`)).stdout).classes).toMatchObject([{ name: 'square' }]);
});
