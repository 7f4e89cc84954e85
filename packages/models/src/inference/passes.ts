import { type Box, type EngineOptions, type ImageInput, NOTHING, type Results, type Timing } from '@det/core';
import type { Network, Predictions } from '../network/network.ts';
import { type Preprocessing, placeImage } from '../network/preprocessing.ts';
import { filterRows } from './class-filter.ts';
import type { ResolvedOptions } from './detect-options.ts';
import { type DetectionResult, limitDetections, toDetections } from './detections.ts';
import type { Pass, Predictor } from './predictor.ts';
import { proposeRegions } from './proposals/propose.ts';
import { suppressAcrossClasses } from './views/overlaps.ts';
import { openSurvey, viewLimit } from './views/surveys.ts';
import { mergePasses, passSettings, variationsOf } from './views/test-time.ts';
import type { View, ViewDetections } from './views/view.ts';

/** Each size is compiled once, so the steps are few and large. */
const rowGrowth = 8;

interface Model {
  readonly network: Network;
  readonly preprocessing: Preprocessing;
  readonly classes: readonly string[];
  readonly engine: EngineOptions;
}

/** Cuts an image into views, runs each view's passes through the network, and merges what they find. */
export class Passes {
  constructor(
    readonly model: Model,
    readonly predictor: Predictor,
  ) {}

  /** Selective Search, for a network that takes its regions from outside. */
  async search(input: ImageInput): Promise<Float32Array | undefined> {
    const count = this.model.network.proposals?.detection;
    return count ? proposeRegions(input, { count, threads: this.model.engine.threads }) : undefined;
  }

  /** The time of each kernel call in an image's passes. */
  async profile(input: ImageInput, options: ResolvedOptions): Promise<Timing[]> {
    const { views, limit } = await openSurvey(input, this.model.preprocessing, options);
    const timings: Timing[] = [];
    for await (const view of views) {
      for (const pass of await this.#passesOf(view, limit, options))
        timings.push(...(await this.predictor.profile(pass)));
    }
    return timings;
  }

  async #passesOf(view: View, limit: number, options: ResolvedOptions): Promise<Pass[]> {
    const { thresholdsByClassId, agnosticIou, proposals = await this.search(view.source) } = options;
    const threshold = thresholdsByClassId?.reduce((a, b) => Math.min(a, b)) ?? options.threshold;
    // Part of a filter follows the network, so it needs rows to spare.
    const leastRows = thresholdsByClassId || agnosticIou !== undefined ? viewLimit.usual : 1;
    return variationsOf(options).map((variation) => ({
      ...placeImage(this.model.network, this.model.preprocessing, view, proposals, variation),
      ...passSettings(options, limit === Infinity ? viewLimit.usual : Math.max(limit, leastRows)),
      threshold,
      classThresholds: thresholdsByClassId,
    }));
  }

  /**
   * Runs a pass. Without a limit, one that fills its rows runs again with more. If the filter left too few, it does so
   * once, which bounds the work that a server's client can ask for.
   */
  async #run(
    pass: Pass,
    limit: number,
    options: ResolvedOptions,
    isRepeat = false,
  ): Promise<{ rows: Results<Predictions>; isFull: boolean }> {
    const { signal, thresholdsByClassId, vote } = options;
    // Boxes vote before any is suppressed.
    const agnosticIou = vote ? undefined : options.agnosticIou;
    const count = pass.maxDetections;
    // One row more shows whether the count cuts any.
    const { overflow, classes, ...rest } = await this.predictor.predict(
      { ...pass, maxDetections: count + 1 },
      signal,
    );
    const rows = { ...rest, classes: { ...classes, data: classes.data.subarray(0, count) } };
    const isFull = Boolean(overflow?.data[0]) || classes.data[count] >= 0;
    let wantsMore = limit === Infinity;
    if (thresholdsByClassId || agnosticIou !== undefined) {
      const { kept, dropsSome } = filterRows(rows, { thresholdsByClassId, agnosticIou });
      wantsMore ||= !isRepeat && dropsSome && kept.length <= limit;
      // Only these get their masks decoded.
      const used = new Set(vote ? kept : kept.slice(0, limit + 1));
      rows.classes.data = rows.classes.data.map((classId, row) => (used.has(row) ? classId : NOTHING));
    }
    if (!isFull || !wantsMore || count >= viewLimit.most) return { rows, isFull };
    const maxDetections = Math.min(rowGrowth * count, viewLimit.most);
    return this.#run({ ...pass, maxDetections }, limit, options, true);
  }

  /** Decodes an image and queues its views, as the engine makes room for them. The result comes later. */
  async start(input: ImageInput, options: ResolvedOptions): Promise<{ result: Promise<DetectionResult> }> {
    const { signal } = options;
    const { image, views, limit, merge } = await openSurvey(input, this.model.preprocessing, options);
    const find = async (passes: Pass[], region: Box): Promise<ViewDetections> => {
      const runs = await Promise.all(passes.map((pass) => this.#run(pass, limit, options)));
      const lists = runs.map(({ rows }, index) => {
        const frame = { original: image, region, resized: passes[index].placed };
        return toDetections(rows, frame, this.model.network, this.model.classes);
      });
      const lacksSome = runs.some(({ isFull }) => isFull);
      const merged = suppressAcrossClasses(mergePasses(lists, options), options.agnosticIou);
      return { region, ...limitDetections(merged, limit, lacksSome) };
    };
    const found: Promise<ViewDetections>[] = [];
    let hasFailed = false;
    for await (const view of views) {
      signal?.throwIfAborted();
      if (hasFailed) break;
      const finding = find(await this.#passesOf(view, limit, options), view.region);
      finding.catch(() => {
        hasFailed = true;
      });
      found.push(finding);
      await this.predictor.room();
    }
    return { result: Promise.all(found).then((all) => ({ ...image, ...merge(all) })) };
  }
}
