import { detect, type Model, type Result } from './api.ts';

/** What a result depends on, besides its file. */
export interface Settings {
  model: Model;
  threshold: number;
}

/** The API's answer, or the reason why there is none. */
export interface Outcome extends Settings {
  result?: Result;
  milliseconds?: number;
  error?: string;
}

export interface Photo {
  /** It is sent as it is. */
  readonly file: File;
  /** The picture that the model saw, as a JPEG. A browser may show the file itself black, turned or not at all. */
  preview?: Blob;
  outcome?: Outcome;
  /** When the request that is under way began. */
  sentAt?: number;
}

/** Whether a photo's outcome is the one for these settings. */
export const isCurrent = ({ outcome }: Photo, { model, threshold }: Settings): boolean =>
  outcome?.model === model && outcome.threshold === threshold;

/** The first two bytes, which also prove that the file can be read. */
async function signatureOf(file: File): Promise<string> {
  const start = await file
    .slice(0, 2)
    .arrayBuffer()
    .catch(() => {
      throw new Error('It is a folder, or has been moved or changed. Choose the photos themselves.');
    });
  return new Uint8Array(start).join();
}

/**
 * Asks the API, and gives the photo its outcome. It asks for the very threshold: with box voting, tiles or thresholds
 * by class, the answer is not a part of the answer for a lower one.
 */
export async function detectIn(photo: Photo, settings: Settings, signal: AbortSignal): Promise<void> {
  const { file } = photo;
  const { maxBytes } = settings.model;
  if (!(await signatureOf(file))) throw new Error('It is empty.');
  // A browser that is refused in the middle of an upload may report only a broken connection.
  if (file.size > maxBytes) {
    throw new Error(`It is over the limit of ${maxBytes / 1e6} MB. Choose a smaller photo.`);
  }
  const start = performance.now();
  const { preview, ...result } = await detect(file, settings.threshold, !photo.preview, signal);
  const milliseconds = Math.round(performance.now() - start);
  if (preview) photo.preview = await (await fetch(preview)).blob();
  signal.throwIfAborted();
  photo.outcome = { ...settings, result, milliseconds };
}

/** A photo's preview. Until that has come, a JPEG as the browser shows it. */
export async function openPicture({ file, preview }: Photo): Promise<ImageBitmap | undefined> {
  if (preview) return createImageBitmap(preview);
  try {
    const isJpeg = (await signatureOf(file)) === '255,216';
    return isJpeg ? await createImageBitmap(file, { colorSpaceConversion: 'none' }) : undefined;
  } catch {
    // The request tells what is wrong with the file.
    return undefined;
  }
}
