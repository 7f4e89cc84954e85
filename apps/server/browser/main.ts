import type { DetectAnswer } from '../dist/schemas.js';
import { addressOf, detect, fetchModel } from './api.ts';
import { cameraFrames } from './camera.ts';
import { glimpse, openPreview, type Photo } from './photo.ts';
import { byId, showDetections, showPicture, showStatus } from './view.ts';

const [slider, chooser] = ['threshold', 'file'].map(byId<HTMLInputElement>);
const [chooseButton, cameraButton] = ['choose', 'camera'].map(byId<HTMLButtonElement>);

const model = await fetchModel().catch((error: Error) => {
  byId('error').textContent = error.message;
  throw error;
});
/** Every request asks for all that the slider can show, so moving it needs no other. */
const lowestThreshold = Math.min(0.05, Math.floor(100 * model.threshold) / 100);

let latest: { result: DetectAnswer; detail: string } | undefined;
let task = new AbortController();
let isFilming = false;

function render(): void {
  const threshold = slider.valueAsNumber;
  byId('threshold-value').textContent = threshold.toFixed(2);
  if (!latest) return;
  const detections = latest.result.detections.filter(({ score }) => score > threshold);
  showDetections({ ...latest.result, detections });
  const { damaged, pages, truncated } = latest.result;
  // Boxes that were cut all score lower than those that came.
  const isCut = truncated && detections.length === latest.result.detections.length;
  const remarks = [
    latest.detail,
    isCut && `Only the best ${detections.length} are shown`,
    damaged && 'The file is damaged, so part of the picture may be wrong',
    pages && `This is the first of ${pages} pages or frames`,
  ];
  const headline = detections.length === 1 ? '1 object' : `${detections.length} objects`;
  showStatus(headline, remarks.filter(Boolean).join('. '));
}

/** A picture is shown with its own result, so the boxes of a moving scene line up however slow the model is. */
async function detectIn({ picture, upload }: Photo, signal: AbortSignal): Promise<void> {
  try {
    // A browser that is refused in the middle of an upload may report only a broken connection.
    if (upload.size > model.maxBytes) {
      throw new Error(`It is over the limit of ${model.maxBytes / 1e6} MB. Choose a smaller photo.`);
    }
    const start = performance.now();
    const { preview, ...result } = await detect(upload, lowestThreshold, !picture, signal);
    const detail = `${result.width} × ${result.height} pixels, ${Math.round(performance.now() - start)} ms`;
    picture ??= await openPreview(preview);
    signal.throwIfAborted();
    latest = { result, detail };
    showPicture(picture);
    render();
  } finally {
    picture?.close();
  }
}

function setFilming(isOn: boolean): void {
  isFilming = isOn;
  cameraButton.textContent = isOn ? 'Stop the camera' : 'Use the camera';
  // A screen reader would otherwise announce every frame.
  byId('status').ariaLive = isOn ? 'off' : 'polite';
}

/** Ends what was going on, so that a late answer or error of it is never shown. */
function endTask(): void {
  task.abort();
  task = new AbortController();
  setFilming(false);
  byId('picture').ariaBusy = 'false';
  byId('error').textContent = '';
}

function clear(status: string): void {
  latest = undefined;
  showPicture();
  showStatus(status);
}

async function useFile(file: File | undefined): Promise<void> {
  if (!file) return;
  endTask();
  const { signal } = task;
  clear('Detecting…');
  try {
    const picture = await glimpse(file);
    if (!signal.aborted) showPicture(picture);
    picture?.close();
    signal.throwIfAborted();
    byId('picture').ariaBusy = 'true';
    await detectIn({ upload: file }, signal);
    endTask();
  } catch (error) {
    if (signal.aborted) return;
    endTask();
    clear('No result');
    byId('error').textContent = `${file.name}: ${(error as Error).message}`;
  }
}

/** Stopping leaves the last frame, as a still photo. */
async function toggleCamera(): Promise<void> {
  const wasFilming = isFilming;
  endTask();
  if (!latest) clear('No photo yet');
  if (wasFilming) return;
  const { signal } = task;
  setFilming(true);
  try {
    for await (const frame of cameraFrames(signal)) await detectIn(frame, signal);
  } catch (error) {
    if (signal.aborted) return;
    endTask();
    byId('error').textContent = (error as Error).message;
  }
}

byId('model').textContent = model.name;
byId<HTMLAnchorElement>('api').href = addressOf('openapi.json').href;
slider.min = String(lowestThreshold);
slider.value = String(model.threshold);
clear('No photo yet');
render();

slider.addEventListener('input', render);
cameraButton.addEventListener('click', toggleCamera);
chooseButton.addEventListener('click', () => chooser.click());
byId('stage').addEventListener('click', () => byId('picture').hidden && chooser.click());
chooser.addEventListener('change', () => {
  void useFile(chooser.files?.[0]);
  // The same file can then be chosen again.
  chooser.value = '';
});
document.addEventListener('paste', (event) => useFile(event.clipboardData?.files[0]));
for (const type of ['dragover', 'dragleave', 'drop'] as const) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle('dragging', type === 'dragover');
    if (type !== 'drop') return;
    const file = event.dataTransfer?.files[0];
    if (file) void useFile(file);
    else byId('error').textContent = 'That is not a file. Save the photo, and drop the file.';
  });
}
for (const control of [slider, chooseButton, cameraButton]) control.disabled = false;
