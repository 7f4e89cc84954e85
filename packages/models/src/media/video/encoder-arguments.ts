import { resolve } from 'node:path';
import { ffmpegDialect } from './ffmpeg.ts';
import { probeVideo, type VideoFacts } from './probe.ts';
import { inputArguments } from './source.ts';

/** By extension. */
export const muxers: Record<string, string> = {
  '.mp4': 'mp4',
  '.m4v': 'mp4',
  '.mov': 'mov',
  '.mkv': 'matroska',
};

/** Whether every one of these containers takes the sound as it is. MP4 has no place for MP3 under 16 kHz. */
const isCopied = ({ codec, sampleRate }: VideoFacts['audio'][number]): boolean =>
  codec === 'mp3' ? sampleRate >= 16_000 : ['aac', 'ac3', 'eac3', 'alac'].includes(codec);
/** ffmpeg cannot decode an iPhone's spatial sound, which comes beside a stereo track. */
const undecodable = 'apple_apac';

/** Players want 4:2:0, which needs even sides, and they guess at colours that are not tagged. */
const filters = [
  "pad='ceil(iw/2)*2':'ceil(ih/2)*2'",
  'scale=out_color_matrix=bt709:out_range=tv',
  'format=yuv420p',
  'setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709',
].join(',');

const silence = { input: [], output: [] };

async function soundArguments(file: string): Promise<{ input: string[]; output: string[] }> {
  const { start, audio } = await probeVideo(file);
  const tracks = audio.filter(({ codec }) => codec !== undecodable);
  if (tracks.length === 0) return silence;
  const output = tracks.flatMap((track, at) => [
    ...['-map', `1:${track.index}`],
    ...[`-c:a:${at}`, isCopied(track) ? 'copy' : 'aac'],
  ]);
  // ffmpeg 5 takes an offset that is exactly the file's start for its own, and moves it to the sound's start.
  const offset = (1e-6 - start).toFixed(6);
  return { input: ['-itsoffset', offset, ...(await inputArguments(file))], output };
}

/** A live recording reaches the disk in pieces of a second, and plays up to the last whole one. */
function layoutArguments(muxer: string, live?: boolean): string[] {
  const isMatroska = muxer === 'matroska';
  if (!live) return isMatroska ? [] : ['-movflags', '+faststart'];
  const pieces = isMatroska
    ? ['-cluster_time_limit', '1000']
    : ['-movflags', '+delay_moov+default_base_moof', '-frag_duration', '1000000'];
  return [...pieces, '-flush_packets', '1'];
}

/** The arguments with which ffmpeg encodes the frames on its stdin to `file`, with the sound of the file `audio`. */
export async function encoderArguments(
  file: string,
  muxer: string,
  { audio, live }: { audio?: string; live?: boolean },
): Promise<string[]> {
  const [{ everyFrame, hasX264 }, sound] = await Promise.all([
    ffmpegDialect(),
    audio === undefined ? silence : soundArguments(audio),
  ]);
  // x264 would hold back a frame for each of its threads.
  const tuning = live ? ['-tune', 'zerolatency'] : [];
  // MPEG-4 Part 2 is in every build. Its clock has 16 bits.
  const codec = hasX264
    ? ['-c:v', 'libx264', '-preset', 'ultrafast', '-crf', '23', ...tuning]
    : ['-c:v', 'mpeg4', '-q:v', '3', '-enc_time_base:v', '1:60000'];
  return [
    // Without -copyts, each input would be moved to start at 0, and the sound would slip.
    ...['-nostdin', '-copyts', '-f', 'matroska', '-i', 'pipe:0', ...sound.input],
    ...['-map', '0:v', ...sound.output, '-map_chapters', '-1', '-vf', filters, ...everyFrame, ...codec],
    ...layoutArguments(muxer, live),
    ...['-y', '-f', muxer, `file:${resolve(file)}`],
  ];
}
