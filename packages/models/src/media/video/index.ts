export { type DetectedFrame, type DetectVideoOptions, detectVideo } from './detect.ts';
export { probeVideo, type VideoFacts } from './probe.ts';
export { type ReadVideoOptions, readVideo, type VideoFrame } from './read.ts';
export { describeVideoSource, isVideoName, type VideoSource, type VideoSourceFacts } from './source.ts';
export { type DrawnFrame, type WriteVideoOptions, writeVideo } from './write.ts';
