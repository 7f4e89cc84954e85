import { stat } from 'node:fs/promises';
import { isCopyOf } from '../../weights/download.ts';
import type { PretrainedModel } from '../published.ts';
import { darknetModels } from './published.ts';

/** The pretrained model whose Darknet weights this file is a copy of, if any. Only one of the right length is read. */
export async function recogniseDarknetWeights(path: string): Promise<PretrainedModel | undefined> {
  const file = await stat(path).catch(() => undefined);
  const model = Object.values(darknetModels).find(({ weights }) => weights.bytes === file?.size);
  return model && (await isCopyOf(path, model.weights)) ? model : undefined;
}
