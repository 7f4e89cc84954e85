/** What the user should know of an image that did load. A key is present only where it applies. */
export interface ImageFlaws {
  /** A JPEG's data is cut or overwritten, and the decoder made up the rest. */
  damaged?: true;
  /** The number of a file's pages or frames, where it has several. Only the first is read. */
  pages?: number;
}

/** A sentence for each flaw, to follow the file's name. */
export const describeFlaws = ({ damaged, pages }: { damaged?: boolean; pages?: number }): string[] => [
  ...(damaged
    ? ['its data is damaged, so part of the picture may be wrong. Look at it, and replace or remove it.']
    : []),
  ...(pages
    ? [`it has ${pages} pages or frames, and only the first is read. Save each as a file of its own.`]
    : []),
];
