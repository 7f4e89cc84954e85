import { expect, test } from 'vitest';
import { createTiny, data, recipe, stopAt, storedIn } from './fixtures/small-runs.ts';
import { train } from './train.ts';

const licensed = async (licence: string) => Object.assign(await createTiny(), { licence });

test('a run keeps its licence when it resumes with a model that has none', async () => {
  const run = recipe({ epochs: 2 });
  await expect(train(await licensed('Apache-2.0'), data, { ...run, ...stopAt(2) })).rejects.toThrow(
    'stopped',
  );
  const model = await createTiny();
  await train(model, data, { ...run, resume: true });
  expect(model.licence).toBe('Apache-2.0');
  for (const file of ['best', 'last'])
    expect((await storedIn(run, file)).description.licence).toBe('Apache-2.0');
});

test('fine-tuning AGPL weights says so once', async () => {
  const messages: string[] = [];
  const onProgress = (event) => event.type === 'warning' && messages.push(event.message);
  for (const licence of ['MIT', 'AGPL-3.0', 'AGPL-3.0'])
    await train(await licensed(licence), data, recipe({ epochs: 1, onProgress }));
  expect(messages.filter((message) => /licence/.test(message))).toEqual([
    expect.stringMatching(/under AGPL-3\.0/),
  ]);
});
