import { DetError } from '@det/core';
import { describeVideoSource, shownMessage, type VideoSource } from './source.ts';

/** What ffmpeg logs as an error about videos that are sound. */
const harmless =
  /unable to decode APP fields|non monotonically increasing dts|mmco: unref short|co located POCs/;
const brokenOff = /prematurely|partial file|Connection (reset|timed out)|Input\/output error|I\/O error/;

/** A decoder's first complaint about a stream that starts between key frames, and those that follow from it. */
const lateStart =
  /non-existing [PS]PS|[PSV]PS id out of range|Invalid frame dimensions 0x0|first frame is no keyframe|not MPEG-4 header/;
const missingPast =
  /decode_slice_header|no frame$|header damaged|reference picture|ref with POC|frame RPS|undecodable NALU|(while decoding stream|packet to decoder|Decoding error).*Invalid data/;
/** The complaints end with the first key frame. This allows for the pictures that are sent after it but shown before. */
const settlingFrames = 32;

/**
 * A test of whether each next error in ffmpeg's log means a loss. A live source may be joined mid-picture and may drop
 * packets, and any recording of a broadcast may start between key frames.
 */
export function lossTest(live: boolean, framesRead: () => number): (line: string) => boolean {
  if (live) return (line) => brokenOff.test(line);
  let startsLate = false;
  return (line) => {
    if (harmless.test(line)) return false;
    if (framesRead() > settlingFrames) return true;
    startsLate ||= lateStart.test(line);
    return !(startsLate && (lateStart.test(line) || missingPast.test(line)));
  };
}

function explain(message: string, source: VideoSource, frames: number): string {
  if (/matches no streams/.test(message)) return 'it has no pictures. Choose a file with a video track';
  if (/not on whitelist/.test(message)) {
    return 'it is a playlist, or in a format that det does not read. Convert it with `ffmpeg -i INPUT video.mp4`';
  }
  if (/max pixel count/.test(message)) return `${message}. Scale it down with ffmpeg`;
  const { kind } = describeVideoSource(source);
  const remedy = {
    file: 'The file is damaged, cut short or not a video. Copy it again, or save what is left with `ffmpeg -i INPUT mended.mp4`',
    camera: 'Check that the camera is connected, and that no other program uses it',
    url: 'Check the address, the credentials and that the source is sending',
    pipe: 'A pipe needs a format that plays from its start, such as Matroska or MPEG-TS, which most MP4 files do not',
  }[kind];
  return `${message}${frames > 0 ? ` (${frames} frames were read)` : ''}. ${remedy}`;
}

/** The error for ffmpeg's `message` about a source that gave `frames` frames. */
export function videoFailure(source: VideoSource, message: string, frames = 0): Error {
  const { name } = describeVideoSource(source);
  return new DetError(
    'bad-file',
    `Cannot read video ${name}: ${explain(shownMessage(message, source), source, frames)}.`,
  );
}
