import { DetError, ImageError } from '@det/core';
import { functionSchema } from '@det/core/internal';
import { testTimeSchema, tilingSchema } from '@det/models/internal';
import pMap from 'p-map';
import { z } from 'zod';

/** Enough to keep a detector busy. */
const IMAGES_IN_FLIGHT = 8;

/** The options of every pass of a model over a user's photos. */
export const passSchema = z.object({
  ...tilingSchema.shape,
  ...testTimeSchema.shape,
  /** Receives how many of the images are done. */
  onProgress: functionSchema<(progress: { done: number; total: number }) => void>().optional(),
  /** Receives each warning's text. */
  onWarning: functionSchema<(message: string) => void>().optional(),
});

/** Maps images. One that cannot be read is left out with a warning, since it should not cost the work on all others. */
export async function mapReadable<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
  {
    onProgress,
    onWarning = process.emitWarning,
  }: Pick<z.output<typeof passSchema>, 'onProgress' | 'onWarning'>,
): Promise<Result[]> {
  let done = 0;
  const attempt = async (item: Item): Promise<Result | ImageError> => {
    const outcome = await work(item).catch((error) =>
      error instanceof ImageError ? error : Promise.reject(error),
    );
    onProgress?.({ done: ++done, total: items.length });
    return outcome;
  };
  const outcomes = await pMap(items, attempt, { concurrency: IMAGES_IN_FLIGHT });
  const failures = outcomes.filter((outcome) => outcome instanceof ImageError) as ImageError[];
  if (failures.length > 0 && failures.length === items.length)
    throw new DetError('bad-dataset', `No image can be read. ${failures[0].message}`, { cause: failures[0] });
  for (const { message } of failures) onWarning(`${message} It is left out.`);
  return outcomes.filter((outcome) => !(outcome instanceof ImageError)) as Result[];
}
