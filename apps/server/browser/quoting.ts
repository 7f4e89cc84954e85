// Keeps a file's name plain text, in a command and in the name of another file.

/** One word of a POSIX shell, in which nothing expands. */
export const shellWord = (text: string): string =>
  /^[\w@./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** At four bytes each, they leave room for the rest within a file system's 255. */
const mostCharacters = 55;

/** "cat.jpg" gives "cat-detections.png". What a file system forbids becomes "_", and no name starts with a dot. */
export function savedName(name: string, extension: string): string {
  const stem = name.replace(/(?<=.)\.\w{1,5}$/, '').replace(/^[.\s]+|[\\/:*?"<>|%\p{C}]/gu, '_');
  return `${[...stem].slice(0, mostCharacters).join('')}-detections.${extension}`;
}
