// Detects in a photo, or tracks the objects of a video and counts those that cross its middle.
import {
  Counter,
  type Detection,
  loadOnnxDetector,
  maskPolygons,
  type OnnxDetector,
  Tracker,
} from '@det/models/browser';
import wasm from 'onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm';
import * as runtime from 'onnxruntime-web/webgpu';

runtime.env.wasm.wasmPaths = { wasm };

const [modelInput, mediaInput] = document.querySelectorAll('input');
const [status, canvas, json] = [
  document.getElementsByTagName('output')[0],
  document.getElementsByTagName('canvas')[0],
  document.getElementsByTagName('pre')[0],
];
const pen = canvas.getContext('2d') as CanvasRenderingContext2D;

let detector: OnnxDetector | undefined;

function draw(picture: ImageBitmap, detections: (Detection & { trackId?: number })[]): void {
  [canvas.width, canvas.height] = [picture.width, picture.height];
  pen.drawImage(picture, 0, 0);
  picture.close();
  pen.lineWidth = Math.max(canvas.width / 400, 1);
  pen.font = `${8 * pen.lineWidth}px system-ui`;
  pen.textBaseline = 'top';
  for (const { label, classId, score, box, mask, keypoints = [], trackId } of detections) {
    pen.strokeStyle = pen.fillStyle = `hsl(${137 * classId} 90% 50%)`;
    pen.strokeRect(box.x1, box.y1, box.x2 - box.x1, box.y2 - box.y1);
    pen.fillText(
      `${label} ${trackId ? `#${trackId}` : score.toFixed(2)}`,
      box.x1 + pen.lineWidth,
      box.y1 + pen.lineWidth,
    );
    for (const polygon of mask ? maskPolygons(mask) : []) pen.stroke(new Path2D(`M${polygon}Z`));
    for (const { x, y } of keypoints.filter((point) => point.score > 0.5)) pen.strokeRect(x - 1, y - 1, 2, 2);
  }
}

async function showPhoto(model: OnnxDetector, photo: File): Promise<string> {
  const result = await model.detect(photo);
  draw(await createImageBitmap(photo), result.detections);
  json.textContent = JSON.stringify(result, null, 2);
  return `Found ${result.detections.length}.`;
}

async function showVideo(model: OnnxDetector, file: File): Promise<string> {
  const video = Object.assign(document.createElement('video'), {
    src: URL.createObjectURL(file),
    muted: true,
  });
  await video.play();
  const [x, bottom] = [video.videoWidth / 2, video.videoHeight];
  const tracker = new Tracker({ threshold: model.threshold });
  const counter = new Counter({ lines: [{ name: 'middle', from: { x, y: bottom }, to: { x, y: 0 } }] });
  while (!video.ended) {
    const [time, frame] = [video.currentTime, await createImageBitmap(video)];
    const { detections, ...size } = await model.detect(frame, { threshold: tracker.lowThreshold });
    const tracked = tracker.update(detections, { time, ...size });
    counter.update(tracked, { time, ...size });
    draw(frame, tracked);
    pen.fillStyle = 'white';
    pen.fillRect(x, 0, pen.lineWidth, bottom);
    json.textContent = JSON.stringify(counter.counts, null, 2);
    await new Promise(requestAnimationFrame);
  }
  URL.revokeObjectURL(video.src);
  return 'The video has ended.';
}

/** Runs `task` on each file that is chosen, and shows how it ended. */
function onFile(input: HTMLInputElement, task: (file: File) => Promise<string>): void {
  input.onchange = async () => {
    const file = input.files?.[0];
    if (!file) return;
    modelInput.disabled = mediaInput.disabled = true;
    status.value = 'Working…';
    status.value = await task(file).catch((error) => error.message);
    [modelInput.disabled, mediaInput.disabled] = [false, !detector];
  };
}

onFile(modelInput, async (file) => {
  const loaded = await loadOnnxDetector(file, { runtime, executionProviders: ['webgpu', 'wasm'] });
  detector?.dispose();
  detector = loaded;
  return `Loaded ${loaded.metadata.model}.`;
});

onFile(mediaInput, (file) =>
  (file.type.startsWith('video/') ? showVideo : showPhoto)(detector as OnnxDetector, file),
);
