import { listModels } from '@det/models';
import { expect, test } from 'vitest';
import { defaultModels } from './default-models.ts';

test.each(Object.entries(defaultModels))('the default of %s binds its user to no copyleft', (_, name) => {
  const model = listModels().find((listed) => listed.name === name);
  expect(model).toBeDefined();
  expect(model?.weights?.licence ?? '').not.toMatch(/GPL/);
});
