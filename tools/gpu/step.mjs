import { Batches, createTrainingStep, Optimiser } from '../../packages/train/dist/index.js';

/**
 * SGD on one batch of all `samples`, unmirrored and unscaled, with each image's id as its seed. `takeStep` gives the
 * terms of the loss.
 */
export async function createStep(model, samples, { rate, weightDecay }) {
  const options = { batch: samples.length, seed: 0, augmentation: { flip: 0, scale: [1, 1] } };
  const batch = await new Batches(model, samples, options).at(0);
  batch.inputs.seeds.data.set(batch.samples.map(({ id }) => id));
  const weights = new Map([...model.network.variables()].filter(([, { trainable }]) => trainable));
  const optimiser = new Optimiser('sgd', weights, weightDecay);
  const compiled = createTrainingStep(model, optimiser);
  let taken = 0;
  async function takeStep() {
    const { losses, applied } = await compiled(batch, rate, taken++);
    if (!applied) throw new Error(`Step ${taken} on ${model.engine.device} was not finite.`);
    return Object.values(losses);
  }
  return { optimiser, takeStep };
}
