import { DetError } from '../errors/error.ts';
import { abridged } from '../errors/show.ts';

const reasons: Record<string, string> = {
  ENOENT: 'it does not exist. Check the path.',
  ENOTDIR: 'the path has a file where a folder should be. Check the path.',
  EISDIR: 'it is a folder. Give the path of a file.',
  ENAMETOOLONG: "the path is too long. Give a file's path, not its contents.",
  EACCES: 'permission is denied. Make it readable by this user.',
};

/** Why a read failed and what to do about it, with file system codes put into plain words. */
export function explainRead(cause: unknown): string {
  const { code = '', message } = cause as NodeJS.ErrnoException;
  return reasons[code] ?? abridged(String(message));
}

/** The code of a failed read. */
export const readCode = (cause: unknown): 'missing-file' | 'bad-file' =>
  ['ENOENT', 'ENOTDIR'].includes(Object(cause).code) ? 'missing-file' : 'bad-file';

/** The error for a failed read of `subject` ("image a.jpg"). */
export const readFailure = (subject: string, cause: unknown): Error =>
  new DetError(readCode(cause), `Cannot read ${abridged(subject)}: ${explainRead(cause)}`, { cause });

/** The error for a write to `path` that the file system refused. Any other `cause` is given back as it is. */
export function writeFailure(path: string, cause: unknown): unknown {
  if (!(cause instanceof Error && 'syscall' in cause)) return cause;
  const remedy = 'Check the path, its permissions and the free space.';
  return new DetError(
    'cannot-write',
    `Cannot write ${abridged(path)}: ${abridged(cause.message)}. ${remedy}`,
    { cause },
  );
}
