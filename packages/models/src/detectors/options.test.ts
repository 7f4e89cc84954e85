import { expect, test } from 'vitest';
import { createDetector } from '../import/create.ts';
import { listModels } from '../import/importers.ts';
import { isModelName } from './catalogue.ts';

const names = listModels()
  .map(({ name }) => name)
  .filter(isModelName);

test('every model refuses an option that it does not have', async () => {
  expect(names.length).toBeGreaterThan(50);
  const options = { classes: ['a'], weights: 'none', config: { misspelt: 1 } };
  for (const name of names) {
    await expect(createDetector(name as string, options), name).rejects.toThrow('unknown option misspelt');
  }
});
