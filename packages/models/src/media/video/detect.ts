import { parseOptions, resolveTarget } from '@det/core';
import { lookAhead } from '@det/core/internal';
import { thresholdsByClassId } from '../../inference/class-filter.ts';
import type { Detection } from '../../inference/detections.ts';
import type { DetectOptions, Detector } from '../../inference/detector.ts';
import { lentImages } from '../../inference/snapshot.ts';
import { type Count, type CountEvent, Counter, type CounterOptions } from '../tracking/counter.ts';
import { type Tracked, Tracker, type TrackerOptions } from '../tracking/tracker.ts';
import { type ReadVideoOptions, readOptionsSchema, readVideo, type VideoFrame } from './read.ts';
import { describeVideoSource, type VideoSource } from './source.ts';

/** The options of `detect`, of `readVideo`, of `Tracker` and of `Counter`. */
export type DetectVideoOptions = Omit<DetectOptions, 'proposals'> &
  ReadVideoOptions &
  CounterOptions &
  Omit<TrackerOptions, 'thresholdsByClassId' | 'agnostic'>;

export interface DetectedFrame extends VideoFrame {
  /** Best first. */
  detections: Tracked<Detection>[];
  /** Present if objects above the threshold were left out at `maxDetections`. */
  truncated?: true;
  /** With `lines` or `zones`: what has happened in this frame, and the totals so far. */
  events?: CountEvent[];
  counts?: Count[];
}

/**
 * Detects and tracks the objects in each frame of a video, while the next frames are decoded. What `detect` finds
 * in a frame is all there, with its id, and so are the weaker detections that continue a track. Each call has its
 * own tracker, so one detector can serve many streams at once.
 */
export async function* detectVideo(
  detector: Detector,
  source: VideoSource,
  options: DetectVideoOptions = {},
): AsyncGenerator<DetectedFrame> {
  const { live, signal, timeout, threshold, lowThreshold, lostSeconds, lostFrames, ...rest } = options;
  const { lines, zones, anchor, margin, ...others } = rest;
  const isCounting = Boolean(lines?.length || zones?.length);
  // A van that is found as a car and as a truck would be counted twice.
  const { agnosticNms = isCounting } = others;
  const reading = parseOptions(readOptionsSchema, { live, signal, timeout }, 'detectVideo');
  // With no image, this checks the options alone.
  await detector.detect([], { ...others, threshold });
  const tracker = new Tracker({
    threshold: threshold ?? detector.threshold,
    thresholdsByClassId: thresholdsByClassId(detector, others, threshold ?? detector.threshold),
    agnostic: agnosticNms,
    lowThreshold,
    lostSeconds,
    lostFrames,
  });
  const counter = new Counter({ lines, zones, anchor, margin, lostSeconds, lostFrames });
  const detecting = { ...others, agnosticNms, threshold: tracker.lowThreshold, classThresholds: undefined };

  const ending = new AbortController();
  const end = () => ending.abort(signal?.reason);
  signal?.throwIfAborted();
  signal?.addEventListener('abort', end);
  const frames = readVideo(source, { ...reading, signal: ending.signal });
  function* askForFrames() {
    for (;;) yield frames.next();
  }
  const detectIn = async (asked: Promise<IteratorResult<VideoFrame>>) => {
    const { done, value: frame } = await asked;
    if (done) return undefined;
    // The caller gets the frame only once it has been detected in, and as another object.
    lentImages.add(frame);
    return { frame, found: await detector.detect(frame, detecting) };
  };
  // A live frame that waited in a queue would no longer be the newest.
  const isLive = live ?? describeVideoSource(source).kind !== 'file';
  const inFlight = isLive ? 1 : 2 + Math.ceil(resolveTarget(detector.engine).threads / 8);
  try {
    for await (const outcome of lookAhead(askForFrames(), inFlight, detectIn)) {
      signal?.throwIfAborted();
      if (outcome.status === 'rejected') throw outcome.reason;
      if (!outcome.value) return;
      const { frame, found } = outcome.value;
      // Cutting only the weak detections that might continue a track is no loss to tell of.
      const isCut = found.truncated && found.detections.every((each) => tracker.isStrong(each));
      const detections = tracker.update(found.detections, frame);
      yield {
        ...frame,
        detections,
        ...(isCut && { truncated: true }),
        ...(isCounting && { events: counter.update(detections, frame), counts: counter.counts }),
      };
    }
  } finally {
    signal?.removeEventListener('abort', end);
    end();
    await frames.return(undefined);
  }
}
