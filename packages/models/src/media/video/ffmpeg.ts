import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { DetError } from '@det/core';

/** Timestamps count these. The usual frame rates, and the clocks of the usual containers, divide it. */
export const ticksPerSecond = 360_000;

interface RunOptions extends Pick<SpawnOptions, 'detached'> {
  /** How many pipes it writes to after stdout and stderr. */
  extraPipes?: number;
  /** Whether an error in its log fails the run. ffmpeg exits with 0 after many. */
  isFailure?: (line: string) => boolean;
}

const running = new Set<ChildProcess>();

function killAll(): void {
  for (const child of running) child.kill('SIGKILL');
}

/** A run of ffmpeg or ffprobe. It ends with this process at the latest. */
export class Run {
  readonly child: ChildProcess;
  /** Once it has ended and its pipes are drained: why it failed, if it did. Rejects if it could not start. */
  readonly failure: Promise<string | undefined>;
  readonly #exited: Promise<unknown>;

  constructor(program: 'ffmpeg' | 'ffprobe', words: readonly string[], options: RunOptions = {}) {
    const { detached, extraPipes = 0, isFailure } = options;
    const child = spawn(program, ['-hide_banner', '-loglevel', 'repeat+error', ...words], {
      detached,
      // On Windows, a detached program would open a console of its own.
      windowsHide: true,
      stdio: Array(3 + extraPipes).fill('pipe'),
      // FFREPORT would write the command, with any password in it, to a file.
      env: { ...process.env, AV_LOG_FORCE_NOCOLOR: '1', FFREPORT: undefined },
    });
    this.child = child;
    if (running.size === 0) process.on('exit', killAll);
    running.add(child);
    this.#exited = new Promise((resolve) => child.on('exit', resolve).on('error', resolve)).then(() => {
      running.delete(child);
      if (running.size === 0) process.off('exit', killAll);
    });
    // A write fails only when the program has ended, and its log says why.
    child.stdin?.on('error', () => {});

    let firstError: string | undefined;
    let firstFailure: string | undefined;
    createInterface({ input: child.stderr as Readable }).on('line', (line) => {
      const message = line.replace(/^(\[[^\]]* @ [^\]]*\] )+/, '').replace(/[.!\s]+$/, '');
      // A playlist says only that its entry failed, and the next line says why.
      if (!message || message.startsWith('Impossible to open')) return;
      firstError ??= message;
      if (isFailure?.(message)) firstFailure ??= message;
    });
    this.failure = new Promise((resolve, reject) => {
      child.on('error', (cause: NodeJS.ErrnoException) => {
        const remedy =
          'Install ffmpeg 4.4 or newer on the PATH: `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`';
        reject(
          new DetError(
            'unavailable',
            `Video needs ${program}, which did not start (${cause.code}). ${remedy}.`,
            { cause },
          ),
        );
      });
      child.on('close', (code, signal) => {
        if (signal) resolve(`${program} was ended by ${signal}`);
        else if (code === 0) resolve(firstFailure);
        else resolve(firstFailure ?? firstError ?? `${program} exited with ${code}`);
      });
    });
    this.failure.catch(() => {});
  }

  /** Ends it, if it still runs. A gentler signal would not reach an ffmpeg that waits on a pipe. */
  async stop(): Promise<void> {
    if (this.child.pid !== undefined) this.child.kill('SIGKILL');
    for (const pipe of this.child.stdio) pipe?.destroy();
    await this.#exited;
  }

  /** All that it prints. `explain` makes the error for a failure. */
  async output(explain: (failure: string) => Error): Promise<string> {
    const [failure, printed] = await Promise.all([this.failure, text(this.child.stdout as Readable)]);
    if (failure) throw explain(failure);
    return printed;
  }
}

/** What differs between the builds of ffmpeg. */
export interface Dialect {
  /** An output's options that pass each frame on once, at its own time. */
  everyFrame: string[];
  hasX264: boolean;
  /** Whether an entry in a playlist of ffmpeg's own can have options, and keeps its rotation. */
  hasFullPlaylists: boolean;
}

let dialect: Dialect | undefined;

export async function ffmpegDialect(): Promise<Dialect> {
  if (dialect) return dialect;
  const about = await new Run('ffmpeg', ['-version']).output(
    (failure) => new DetError('unavailable', `ffmpeg does not run: ${failure}. Install it again.`),
  );
  // A build from git has no release number, but its libraries have theirs: 58.76 in 4.4, and 59.27 in 5.1.
  const [, major, minor] = /^libavformat +(\d+)\. *(\d+)/m.exec(about) ?? [];
  const version = 1000 * Number(major) + Number(minor);
  if (version < 58_076)
    throw new DetError('unavailable', 'This ffmpeg is too old. Install ffmpeg 4.4 or newer.');
  dialect = {
    everyFrame: [
      version < 59_027 ? '-vsync' : '-fps_mode',
      'passthrough',
      '-enc_time_base:v',
      `1:${ticksPerSecond}`,
    ],
    hasX264: about.includes('--enable-libx264'),
    hasFullPlaylists: version >= 59_016,
  };
  return dialect;
}
