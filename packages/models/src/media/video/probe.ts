import { DetError } from '@det/core';
import { Run } from './ffmpeg.ts';
import { videoFailure } from './read-failure.ts';
import { describeVideoSource, inputArguments } from './source.ts';

export interface VideoFacts {
  /** In seconds, if the file says. */
  duration?: number;
  /** The time in the file's own timestamps from which `readVideo` counts, in seconds. */
  start: number;
  /** The sound tracks, by their index among all the streams. */
  audio: { index: number; codec: string; sampleRate: number }[];
}

interface Probed {
  format: { format_name: string; start_time?: string; duration?: string };
  streams: {
    index: number;
    codec_type: string;
    codec_name?: string;
    start_time?: string;
    channels?: number;
    sample_rate?: string;
  }[];
}

/** In these, ffmpeg counts from the start of the streams that it reads, and not from the file's. */
const broadcastFormats = ['mpegts', 'mpeg', 'ogg', 'live_flv', 'dhav'];

/** What a video file's header says. */
export async function probeVideo(file: string): Promise<VideoFacts> {
  const { kind, name } = describeVideoSource(file);
  if (kind !== 'file')
    throw new DetError(
      'bad-option',
      `Expected a file, which can be read twice, but ${name} is a live source.`,
    );
  const entries =
    'format=format_name,start_time,duration:stream=index,codec_type,codec_name,start_time,channels,sample_rate';
  const run = new Run('ffprobe', ['-of', 'json', '-show_entries', entries, ...(await inputArguments(file))]);
  const { format, streams }: Probed = JSON.parse(await run.output((failure) => videoFailure(file, failure)));
  const video = streams.find((stream) => stream.codec_type === 'video');
  const first = (broadcastFormats.includes(format.format_name) && video) || format;
  return {
    duration: Number(format.duration) || undefined,
    start: Number(first.start_time) || 0,
    audio: streams.flatMap(({ index, codec_type: type, codec_name: codec, channels, sample_rate: rate }) =>
      type === 'audio' && codec && channels ? { index, codec, sampleRate: Number(rate) } : [],
    ),
  };
}
