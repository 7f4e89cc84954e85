import type { Photo } from './photo.ts';

const remedies: Record<string, string> = {
  NotAllowedError: "The camera is blocked. Allow it in the browser's settings for this site.",
  NotFoundError: 'There is no camera.',
  NotReadableError: 'The camera cannot be started. Another program may be using it.',
};

async function encodeFrame(video: HTMLVideoElement): Promise<Photo> {
  const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
  canvas.getContext('2d')?.drawImage(video, 0, 0);
  const jpeg = await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.92 });
  return { file: new File([jpeg], 'camera.jpg'), preview: jpeg };
}

/** The camera's newest frame, each time that one is asked for. `signal` turns the camera off. */
export async function* cameraFrames(signal: AbortSignal): AsyncGenerator<Photo> {
  if (!navigator.mediaDevices) throw new Error('Browsers allow the camera only on localhost or over HTTPS.');
  const stream = await navigator.mediaDevices
    .getUserMedia({ video: { facingMode: 'environment', width: 1280 } })
    .catch(({ name, message }: Error) => {
      throw new Error(remedies[name] ?? `The camera cannot be started: ${message}`);
    });
  const [track] = stream.getVideoTracks();
  signal.addEventListener('abort', () => track.stop());
  try {
    signal.throwIfAborted();
    const video = Object.assign(document.createElement('video'), {
      srcObject: stream,
      muted: true,
      playsInline: true,
    });
    await video.play();
    while (track.readyState === 'live') {
      yield await encodeFrame(video);
      // This also rests while the tab is hidden.
      await new Promise(requestAnimationFrame);
    }
    throw new Error('The camera was disconnected.');
  } finally {
    track.stop();
  }
}
