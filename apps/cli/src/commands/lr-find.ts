import { findLearningRate } from '@det/train';
import { addProposals, openData } from '../open-data.ts';
import { EventDisplay } from '../progress-events.ts';
import { print, warn } from '../terminal.ts';
import { startingModel } from './train-model.ts';
import { announce, type StepFlags, stepOptionsOf } from './train-steps.ts';

interface Flags extends StepFlags {
  out: string;
  steps?: number;
  from?: number;
  to?: number;
  json?: boolean;
}

export async function run(flags: Flags): Promise<void> {
  const { steps, from, to, json } = flags;
  const dataset = await openData(flags);
  const model = await startingModel(flags, dataset);
  announce(model, dataset);
  const data = await addProposals(dataset, flags, { model });
  const display = new EventDisplay();
  const options = {
    ...(await stepOptionsOf(flags)),
    steps,
    from,
    to,
    onProgress: display.show.bind(display),
  };
  const curve = await findLearningRate(model, data, options).finally(() => display.clear());
  const { lowest, suggestion } = curve;
  if (!suggestion)
    warn('The loss did not clearly fall and then rise. Try more --steps, a lower --from or a higher --to.');
  if (json) return print(JSON.stringify(curve));
  await print(`The loss is lowest at a rate of ${lowest.toPrecision(2)}.`);
  if (suggestion) await print(`Suggested: --learning-rate ${suggestion}`);
}
