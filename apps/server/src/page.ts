import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { style } from './page-style.ts';

/** What the build leaves in dist/browser. The last three are copies from @det/models and @det/core. */
export const scriptNames = [
  ...['main', 'album', 'api', 'camera', 'commands', 'connection', 'dom', 'drawing', 'photo', 'photo-list'],
  ...['quoting', 'save', 'stage', 'summary', 'captions', 'point-score', 'rle'],
].map((name) => `${name}.js`);

/** Under a prefix, the page's address may lack the last slash that a relative `src` needs. */
const loader = `import(location.origin + location.pathname.replace(/\\/?$/, '/page/main.js'));`;

/** It holds no text of the model's or the user's. The script adds those, as text. */
const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>det</title>
<link rel="icon" href="data:,">
<style>${style}</style>
<script type="module">${loader}</script>
</head>
<body>
<header>
  <h1>det</h1>
  <p id="model"></p>
  <a id="api">OpenAPI</a>
</header>
<div id="notices">
  <p id="problem" role="alert"></p>
  <p id="news" role="status"></p>
</div>
<main>
  <section id="controls" aria-label="Controls">
    <div class="buttons">
      <button id="choose" type="button" class="primary" disabled>Choose photos</button>
      <button id="camera" type="button" disabled>Use the camera</button>
      <input id="file" type="file" accept="image/*,.mpo,.tif,.tiff" multiple hidden>
    </div>
    <div class="slider">
      <label for="threshold">Threshold</label>
      <span id="threshold-value" aria-hidden="true"></span>
      <input id="threshold" type="range" min="0" max="1" step="0.01" disabled>
    </div>
    <p id="error" role="alert"></p>
    <noscript>This page needs JavaScript.</noscript>
  </section>
  <section id="stage" aria-label="Photos">
    <div id="toolbar" class="bar" hidden>
      <h2><bdi id="name"></bdi></h2>
      <div>
        <button id="save-picture" type="button">Save picture</button>
        <button id="save-json" type="button">Save JSON</button>
      </div>
    </div>
    <div id="frame">
      <p id="invitation"><b>Drop photos here</b> or paste them, choose them or use the camera.</p>
      <p id="failure" role="alert"></p>
      <canvas id="picture" role="img" aria-label="The photo, with a box around each object" hidden></canvas>
    </div>
    <div id="album" hidden>
      <div id="photos" role="radiogroup" aria-label="The photo to show"></div>
      <div class="bar">
        <h2 id="progress"></h2>
        <div>
          <button id="save-all" type="button">Save all JSON</button>
          <button id="clear" type="button">Remove all</button>
        </div>
      </div>
    </div>
  </section>
  <section id="results" aria-label="Objects">
    <p id="status" role="status"><b id="headline"></b><span id="remarks"></span></p>
    <div id="classes" role="group" aria-label="Classes" aria-describedby="classes-hint"></div>
    <p id="classes-hint" hidden>Press a class to draw it alone.</p>
  </section>
  <section id="calls" aria-label="The same request from a program">
    <div>
      <div class="bar">
        <h2 id="curl-title">This request with curl</h2>
        <button id="copy-curl" type="button" aria-describedby="curl-title" aria-live="polite">Copy</button>
      </div>
      <pre id="curl"></pre>
    </div>
    <div>
      <div class="bar">
        <h2 id="fetch-title">With fetch, in Node</h2>
        <button id="copy-fetch" type="button" aria-describedby="fetch-title" aria-live="polite">Copy</button>
      </div>
      <pre id="fetch"></pre>
    </div>
  </section>
</main>
</body>
</html>
`;

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

const policy = [
  "default-src 'none'",
  `script-src 'self' ${hashOf(loader)}`,
  `style-src ${hashOf(style)}`,
  // A preview comes as a `data:` URL, and is kept as a blob.
  "connect-src 'self' data:",
  'img-src data: blob:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const respond = (text: string, type: string): Response =>
  new Response(text, {
    headers: {
      'content-type': `${type}; charset=utf-8`,
      'content-security-policy': policy,
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-cache',
    },
  });

export const pageResponse = (): Response => respond(page, 'text/html');

export const scriptResponse = async (name: string): Promise<Response> =>
  respond(await readFile(new URL(`../dist/browser/${name}`, import.meta.url), 'utf8'), 'text/javascript');
