import { Album } from './album.ts';
import { addressOf, type Model, type Result } from './api.ts';
import { cameraFrames } from './camera.ts';
import { showCommands } from './commands.ts';
import { Connection, isSameModel } from './connection.ts';
import { byId, setText } from './dom.ts';
import { type Coloured, withColours } from './drawing.ts';
import { detectIn, isCurrent, type Photo, type Settings } from './photo.ts';
import { listPhotos } from './photo-list.ts';
import { saveAllResults, savePicture, saveResult } from './save.ts';
import { showOnStage } from './stage.ts';
import { listClasses, showStatus } from './summary.ts';

const [slider, chooser] = ['threshold', 'file'].map(byId<HTMLInputElement>);
const [chooseButton, cameraButton] = ['choose', 'camera'].map(byId<HTMLButtonElement>);

const connection = new Connection(update);
const album = new Album(connection, update);

/** They are known once the server has answered. */
let settings: Settings | undefined;
/** While the camera is on. `frame` is the last one that has its result. */
let filming: { controller: AbortController; frame?: Photo } | undefined;
/** The class that is drawn alone, in each photo that has it. */
let soloClassId: number | undefined;
/** What went wrong with the user's last action. */
let mishap = '';

function describeModel({ name, file }: Model): string {
  if (!file) return name;
  return file.startsWith(`${name}.`) ? file : `${file} (${name})`;
}

/** No result of the former model may stay under the name of the new one. */
function adoptModel(model: Model): Settings {
  const isAnother = !settings || !isSameModel(settings.model, model);
  if (settings) {
    const news = isAnother
      ? `The server now has another model: ${describeModel(model)}.`
      : 'The server has started again, perhaps with other weights.';
    setText(byId('news'), album.selected ? `${news} New results replace the earlier ones.` : news);
  }
  album.forgetOutcomes();
  if (filming) filming.frame = undefined;
  soloClassId = undefined;
  const keepsThreshold = !isAnother && settings?.threshold !== settings?.model.threshold;
  // The slider would round the model's own threshold, and so change the result.
  const threshold = keepsThreshold ? slider.valueAsNumber : model.threshold;
  slider.value = String(threshold);
  const classCount = `${model.classes.length} ${model.classes.length === 1 ? 'class' : 'classes'}`;
  setText(byId('model'), `${describeModel(model)}, ${classCount}`);
  for (const control of [slider, chooseButton, cameraButton]) control.disabled = false;
  return { model, threshold };
}

/** A photo's result. Until the answer for a raised threshold has come, the last one stands in, less its low scores. */
function resultOf({ outcome }: Photo, { threshold }: Settings): Result | undefined {
  if (!outcome?.result || outcome.threshold >= threshold) return outcome?.result;
  return {
    ...outcome.result,
    detections: outcome.result.detections.filter(({ score }) => score > threshold),
  };
}

function drawnPart(result: Coloured): Coloured {
  const detections = result.detections.filter(({ classId }) => classId === soloClassId);
  return detections.length > 0 ? { ...result, detections } : result;
}

/** A button without an action can still have the focus, so the keyboard keeps its place while a result is due. */
function setAction(id: string, action: (() => unknown) | undefined | false): void {
  byId(id).ariaDisabled = String(!action);
  byId(id).onclick = action || null;
}

function showPhoto(photo: Photo | undefined, settings: Settings): void {
  const result = photo && resultOf(photo, settings);
  const coloured = result && { ...withColours(result), skeleton: settings.model.keypoints?.skeleton };
  const error = photo?.outcome?.error;
  const isDone = photo && isCurrent(photo, settings);
  const { file, preview } = photo ?? {};
  void showOnStage(error ? undefined : photo, coloured && drawnPart(coloured));
  showStatus(photo, result);
  listClasses(coloured, soloClassId, (classId) => {
    soloClassId = classId === soloClassId ? undefined : classId;
    update();
  });
  showCommands(file?.name ?? 'photo.jpg', settings.threshold);
  document.title = [file?.name, describeModel(settings.model), 'det'].filter(Boolean).join(' · ');
  setText(byId('name'), file?.name ?? '');
  setText(byId('failure'), error ? `${file?.name}: ${error}` : '');
  byId('toolbar').hidden = !photo;
  byId('results').classList.toggle('due', Boolean(result && !isDone && !filming));
  const canSave = isDone && file && preview && result && coloured;
  setAction('save-picture', canSave && (() => savePicture(file, preview, drawnPart(coloured))));
  setAction('save-json', canSave && (() => saveResult(file, result)));
}

/** Sends the photos that are due, and makes the page show the state. Every change ends with it. */
function update(): void {
  const { model, problem } = connection;
  setText(byId('problem'), problem);
  if (!model) return;
  if (model !== settings?.model) settings = adoptModel(model);
  const present = settings;
  album.sendDue(present);
  const shown = filming?.frame ?? album.selected;
  showPhoto(shown, present);
  setText(byId('error'), mishap);
  listPhotos(album.photos, shown, present, (photo) => act(() => (album.selected = photo)));
  const isAllDone = album.photos.every((photo) => isCurrent(photo, present));
  setAction('save-all', isAllDone && (() => saveAllResults(album.photos)));
  const { threshold } = present;
  setText(byId('threshold-value'), threshold.toFixed(threshold === slider.valueAsNumber ? 2 : 3));
  setText(cameraButton, filming ? 'Stop the camera' : 'Use the camera');
  // A screen reader would otherwise announce every frame.
  byId('status').ariaLive = filming ? 'off' : 'polite';
}

/** Turns the camera off, does what the user asked for, and shows the outcome. The camera's last frame stays, as a photo. */
function act(action?: () => unknown): void {
  const frame = filming?.frame;
  filming?.controller.abort();
  filming = undefined;
  mishap = '';
  try {
    if (frame) album.add([frame]);
    action?.();
  } catch (error) {
    mishap = (error as Error).message;
  }
  update();
}

async function film(): Promise<void> {
  const session: typeof filming = { controller: new AbortController() };
  const { signal } = session.controller;
  filming = session;
  try {
    for await (const frame of cameraFrames(signal)) {
      await detectIn(frame, settings as Settings, signal);
      session.frame = frame;
      update();
    }
  } catch (error) {
    if (signal.aborted) return;
    act(() => {
      throw error;
    });
  }
}

function addFiles(files: FileList | null | undefined): void {
  const photos = Array.from(files ?? [], (file) => ({ file }));
  if (photos.length === 0) return;
  setText(byId('news'), '');
  act(() => album.add(photos));
}

slider.addEventListener('input', () => {
  settings &&= { ...settings, threshold: slider.valueAsNumber };
  update();
});
cameraButton.addEventListener('click', () => act(filming ? undefined : film));
chooseButton.addEventListener('click', () => chooser.click());
byId('invitation').addEventListener('click', () => chooser.click());
byId('clear').addEventListener('click', () => {
  act(() => album.clear());
  // The button has just been hidden.
  chooseButton.focus();
});
chooser.addEventListener('change', () => {
  addFiles(chooser.files);
  // The same file can then be chosen again.
  chooser.value = '';
});
document.addEventListener('paste', (event) => addFiles(event.clipboardData?.files));
for (const type of ['dragover', 'dragleave', 'drop'] as const) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle('dragging', type === 'dragover');
    if (type !== 'drop') return;
    if (event.dataTransfer?.files.length) return addFiles(event.dataTransfer.files);
    mishap = 'That is not a file. Save the photo, and drop the file.';
    update();
  });
}
byId<HTMLAnchorElement>('api').href = addressOf('openapi.json').href;
void connection.watch();
