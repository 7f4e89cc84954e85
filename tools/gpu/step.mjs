import { Batches, createTrainingStep, Optimiser } from '../../packages/train/dist/index.js';

/**
 * SGD on `samples` in batches of `batch`, unmirrored and unscaled, with each image's id as its seed. `takeStep(at)`
 * gives the terms of the loss on that batch, by default the first.
 */
export async function createStep(model, samples, { rate, weightDecay, batch = samples.length }) {
  const options = { batch, seed: 0, augmentation: { flip: 0, scale: [1, 1] } };
  const batches = [];
  for (let first = 0; first < samples.length; first += batch) {
    const made = await new Batches(model, samples.slice(first, first + batch), options).at(0);
    made.inputs.seeds.data.set(made.samples.map(({ id }) => id));
    batches.push(made);
  }
  const weights = new Map([...model.network.variables()].filter(([, { trainable }]) => trainable));
  const optimiser = new Optimiser('sgd', weights, weightDecay);
  const compiled = createTrainingStep(model, optimiser);
  let taken = 0;
  async function takeStep(at = 0) {
    const { losses, applied } = await compiled(batches[at], rate, taken++);
    if (!applied) throw new Error(`Step ${taken} on ${model.engine.device} was not finite.`);
    return Object.values(losses);
  }
  return { optimiser, takeStep, profile: () => compiled.profile(batches[0], rate, taken++) };
}
