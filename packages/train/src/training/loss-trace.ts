import { addLosses, type LossSums, noLosses } from '../history/loss-means.ts';

/** The training loss over a whole run, in stretches of equally many steps. Each ends at its `epoch`. */
export type LossTrace = readonly (LossSums & { epoch: number })[];

const mostStretches = 80;

const inPairs = (trace: LossTrace): LossTrace =>
  trace.flatMap((second, at) => {
    if (at % 2 === 0) return [];
    const first = trace[at - 1];
    return { ...addLosses(first, second.sums), count: first.count + second.count, epoch: second.epoch };
  });

/** Adds a step. A full trace doubles its stretches, so that a run of any length keeps a short one. */
export function extendTrace(trace: LossTrace, epoch: number, losses: Record<string, number>): LossTrace {
  const last = trace.at(-1);
  if (last && last.count < trace[0].count) return trace.with(-1, { ...addLosses(last, losses), epoch });
  return [
    ...(trace.length < mostStretches ? trace : inPairs(trace)),
    { ...addLosses(noLosses, losses), epoch },
  ];
}
