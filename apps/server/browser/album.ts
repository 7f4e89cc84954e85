import type { Connection } from './connection.ts';
import { detectIn, isCurrent, type Photo, type Settings } from './photo.ts';

/** Each keeps its preview. */
const maxPhotos = 500;
/** A browser opens six connections to a server, and the checks of its health need one. */
const requestsAtOnce = 3;

/** The user's photos. It sends each until it has the outcome for the present model and threshold. */
export class Album {
  photos: Photo[] = [];
  selected: Photo | undefined;
  #requests = new AbortController();
  #running = 0;

  constructor(
    readonly connection: Connection,
    readonly onChange: () => void,
  ) {}

  /** Selects the first of them. */
  add(photos: readonly Photo[]): void {
    if (this.photos.length + photos.length > maxPhotos) {
      throw new Error(`This page holds up to ${maxPhotos} photos. For more, run det detect on their folder.`);
    }
    this.photos.push(...photos);
    this.selected = photos[0];
  }

  clear(): void {
    this.forgetOutcomes();
    this.photos = [];
    this.selected = undefined;
  }

  /** Also ends the requests that are under way. */
  forgetOutcomes(): void {
    this.#requests.abort();
    this.#requests = new AbortController();
    for (const photo of this.photos) photo.outcome = undefined;
  }

  /** Starts the requests that are due and have room, the selected photo's first. */
  sendDue(settings: Settings): void {
    if (!this.selected || this.connection.problem) return;
    for (const photo of [this.selected, ...this.photos]) {
      // The last place is kept for the photo that the user waits for.
      if (this.#running >= requestsAtOnce - (photo === this.selected ? 0 : 1)) return;
      if (photo.sentAt === undefined && !isCurrent(photo, settings)) void this.#send(photo, settings);
    }
  }

  async #send(photo: Photo, settings: Settings): Promise<void> {
    const { connection } = this;
    const { signal } = this.#requests;
    this.#running++;
    photo.sentAt = performance.now();
    try {
      await detectIn(photo, settings, signal);
    } catch (error) {
      if (!signal.aborted) await connection.check();
      // A photo that failed with its server stays due.
      if (!signal.aborted && !connection.problem) {
        photo.outcome = { ...settings, error: (error as Error).message };
      }
    }
    this.#running--;
    photo.sentAt = undefined;
    this.onChange();
  }
}
