/** How long a run is, in steps. A run stores it, so that a resumed one follows the same course. */
export interface Schedule {
  steps: number;
  warmupSteps: number;
  /** Validation and checkpoints come after every so many steps, and at the end. */
  validateEvery: number;
}

/** The last steps still move a little. */
const finalShare = 0.01;

/** The share of the full learning rate at `step`, from 0: a linear warm-up, then half a cosine. */
export function rateShare({ steps, warmupSteps }: Schedule, step: number): number {
  if (step < warmupSteps) return (step + 1) / warmupSteps;
  const progress = (step - warmupSteps) / (steps - warmupSteps);
  return finalShare + ((1 - finalShare) * (1 + Math.cos(Math.PI * progress))) / 2;
}

export function scheduleEpochs(epochs: number, stepsPerEpoch: number): Schedule {
  const steps = epochs * stepsPerEpoch;
  return { steps, warmupSteps: Math.min(Math.ceil(steps / 10), 500), validateEvery: stepsPerEpoch };
}

/** What a warm-up measured, in seconds. */
export interface Costs {
  step: number;
  /** One validation with its checkpoints. */
  validation: number;
}

/** Validations may take this share of a timed run, though there is always one. */
const validationShare = 0.06;

/** The longest schedule that fits the `seconds` that are left after a warm-up. */
export function scheduleSeconds(
  seconds: number,
  costs: Costs,
  warmupSteps: number,
  stepsPerEpoch: number,
): Schedule {
  const epochs = seconds / costs.step / stepsPerEpoch;
  const validations = Math.max(
    1,
    Math.floor(Math.min((validationShare * seconds) / costs.validation, epochs)),
  );
  const steps =
    warmupSteps + Math.max(1, Math.floor((seconds - validations * costs.validation) / costs.step));
  return { steps, warmupSteps, validateEvery: Math.ceil(steps / validations) };
}
