import { statSync } from 'node:fs';
import { access, constants, stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { DetError } from '@det/core';
import { readFailure } from '@det/core/internal';
import { ffmpegDialect } from './ffmpeg.ts';

/** A file's path, a camera such as `/dev/video0`, a URL, or a stream of a video's bytes. */
export type VideoSource = string | Readable;

export interface VideoSourceFacts {
  /** Any but a file is live unless the caller says otherwise. */
  kind: 'file' | 'camera' | 'url' | 'pipe';
  /** What to call it in results and messages. It holds no credentials. */
  name: string;
}

const videoExtension =
  /\.(mp4|m4v|mov|qt|3gp|3g2|mkv|webm|avi|wmv|asf|flv|ogv|mpe?g|vob|m2v|m2ts|mts|ts|mxf|dv|dav|y4m|mjpe?g|h26[45]|hevc)$/i;

/**
 * The demuxers that read nothing but their own bytes. ffmpeg goes by content, so without this list a file named
 * clip.mp4 could be a playlist, and have it open other files.
 */
const containers =
  'mov,matroska,avi,asf,flv,live_flv,ogg,mpeg,mpegts,mpegvideo,mxf,dv,dhav,rm,nut,ivf,obu,yuv4mpegpipe,gif,apng,' +
  'mjpeg,mpjpeg,jpeg_pipe,png_pipe,h264,hevc,m4v';
const schemes = ['rtsp', 'rtsps', 'rtmp', 'rtmps', 'http', 'https', 'srt', 'tcp', 'udp', 'rtp'];
const networkProtocols = [...schemes, 'tls', 'httpproxy', 'crypto', 'data'].join(',');
const urlStart = /^([a-z][a-z\d+.-]*):\/\//i;
/** What a server sends faster than it plays. */
const recordedUrl = /^https?:[^?#]*\.(m3u8|mpd|mp4|m4v|mov|mkv|webm|avi)([?#]|$)/i;

/** Whether a file name or path has a video's extension, in any case. */
export const isVideoName = (name: string): boolean =>
  videoExtension.test(name) && !basename(name).startsWith('._');

/** A URL's scheme, host and file name. Cameras take passwords and keys in every other part. */
function withoutSecrets(url: string): string {
  const [start] = urlStart.exec(url) ?? [''];
  // A password with an unescaped / ? or # in it ends only at the last @.
  const rest = url.slice(start.length).replace(/^[^/?#]*:.*@|^[^/?#]*@/s, '');
  const [, host, path] = /^([\w.:[\]%-]*)([^?#]*)/.exec(rest) as RegExpExecArray;
  const [, folders, file] = /^(\/.*)?\/([\w-]+\.[a-z\d]{2,5})$/i.exec(path) ?? [];
  return `${start}${host}${folders ? '/…' : ''}${file ? `/${file}` : ''}`;
}

/** A message of ffmpeg's about `source`, fit to be shown. */
export function shownMessage(message: string, source: VideoSource): string {
  if (typeof source !== 'string') return message;
  const { kind, name } = describeVideoSource(source);
  if (kind !== 'url') return message.replaceAll(`file:${resolve(source)}: `, '');
  const named = message
    .replaceAll(source, () => name)
    .replaceAll(`${name}: `, '')
    .replace(/^pipe:0: /, '');
  return named.replace(/[a-z][a-z\d+.-]*:\/\/\S+/gi, withoutSecrets);
}

function isNamedPipe(path: string): boolean {
  try {
    return statSync(path).isFIFO();
  } catch {
    // Opening it gives the cause.
    return false;
  }
}

/** What kind of source this is. Nothing is opened. */
export function describeVideoSource(source: VideoSource): VideoSourceFacts {
  if (source === process.stdin) return { kind: 'pipe', name: 'stdin' };
  if (source instanceof Readable)
    return {
      kind: 'pipe',
      name: 'path' in source && typeof source.path === 'string' ? source.path : 'stream',
    };
  if (typeof source !== 'string') {
    throw new DetError(
      'bad-option',
      'Expected a path, a URL as text or a Readable for the video. For bytes, use Readable.from(bytes).',
    );
  }
  if (urlStart.test(source)) return { kind: 'url', name: withoutSecrets(source) };
  if (/^\/dev\/(video\d+$|v4l\/)/.test(source)) return { kind: 'camera', name: source };
  return { kind: isNamedPipe(source) ? 'pipe' : 'file', name: source };
}

const schemeOf = (url: string): string => url.slice(0, url.indexOf(':')).toLowerCase();

/** Through a playlist, ffmpeg 4.4 would leave a phone's clip on its side. It opens one that has no password directly. */
const isOpenedDirectly = async (url: string): Promise<boolean> =>
  /^https?:[^@?#]*\.(mp4|m4v|mov)([?#]|$)/i.test(url) && !(await ffmpegDialect()).hasFullPlaylists;

async function urlInput(url: string, name: string): Promise<string[]> {
  const refusal = (reason: string) => new DetError('bad-file', `Cannot read video ${name}: ${reason}.`);
  if (!schemes.includes(schemeOf(url)))
    throw refusal(`expected a path, or a URL that starts with one of ${schemes.join(', ')}`);
  if (!URL.canParse(url)) throw refusal('it is not a valid URL. Percent-encode any / ? or # in its password');
  // A line break would start another entry of the playlist.
  if (/\p{Cc}/u.test(url)) throw refusal('it holds a line break or another control character. Remove that');
  if (await isOpenedDirectly(url)) return ['-protocol_whitelist', networkProtocols, '-i', addressOf(url)];
  const playlist = ['-f', 'concat', '-safe', '0', '-auto_convert', '0'];
  return [...playlist, '-protocol_whitelist', `pipe,${networkProtocols}`, '-i', 'pipe:0'];
}

/** `written` with its scheme in lower case, and with `DET_VIDEO_PASSWORD` if it names a user and no password. */
function addressOf(written: string): string {
  const url = written.replace(urlStart, (start) => start.toLowerCase());
  const password = process.env.DET_VIDEO_PASSWORD;
  if (!password) return url;
  return url.replace(/^([^/]+\/\/[^/?#:@]+)@/, (_, start) => `${start}:${encodeURIComponent(password)}@`);
}

/**
 * What ffmpeg must get on its stdin to open `url`: a playlist of that one entry. On its command line, every user of
 * the computer could read the URL's password.
 */
export async function playlistOf(url: string): Promise<string> {
  const entry = addressOf(url).replaceAll("'", "'\\''");
  // Over UDP, lost packets smear the picture.
  const prefersTcp = schemeOf(url).startsWith('rtsp') && (await ffmpegDialect()).hasFullPlaylists;
  return `ffconcat version 1.0\nfile '${entry}'\n${prefersTcp ? 'option rtsp_flags prefer_tcp\n' : ''}`;
}

/** The arguments with which ffmpeg or ffprobe opens `source`, and nothing else. Its stdin takes a stream, or a URL's `playlistOf`. */
export async function inputArguments(source: VideoSource): Promise<string[]> {
  const only = (protocol: string) => ['-protocol_whitelist', protocol, '-format_whitelist', containers];
  if (typeof source !== 'string') return [...only('pipe'), '-i', 'pipe:0'];
  const { kind, name } = describeVideoSource(source);
  if (kind === 'url') return urlInput(source, name);
  try {
    await access(source, constants.R_OK);
    const found = await stat(source);
    if (found.isDirectory()) throw { code: 'EISDIR' };
    if (found.isFile() && found.size === 0) throw new Error('the file is empty. Copy or record it again.');
  } catch (cause) {
    throw readFailure(`video ${name}`, cause);
  }
  // The prefix keeps a name from being read as a protocol or a flag.
  return kind === 'camera'
    ? ['-f', 'v4l2', '-i', source]
    : [...only('file'), '-i', `file:${resolve(source)}`];
}

/** Whether frames would come faster than they play, so that a live reading must set their pace. */
export const isRecorded = (source: VideoSource): boolean =>
  typeof source === 'string' && (describeVideoSource(source).kind === 'file' || recordedUrl.test(source));
