import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { style } from './page-style.ts';

/** What the build leaves in dist/browser. The last is @det/core's own. */
export const scriptNames = ['main', 'api', 'camera', 'photo', 'view', 'rle'].map((name) => `${name}.js`);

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
<main>
  <section id="controls" aria-label="Controls">
    <div class="buttons">
      <button id="choose" type="button" class="primary" disabled>Choose a photo</button>
      <button id="camera" type="button" disabled>Use the camera</button>
      <input id="file" type="file" accept="image/*,.mpo,.tif,.tiff" hidden>
    </div>
    <div class="slider">
      <label for="threshold">Threshold</label>
      <span id="threshold-value" aria-hidden="true"></span>
      <input id="threshold" type="range" min="0" max="1" step="0.01" disabled>
    </div>
    <p id="error" role="alert"></p>
    <noscript>This page needs JavaScript.</noscript>
  </section>
  <section id="stage" aria-label="Photo">
    <p id="invitation"><b>Drop a photo here</b> or paste one, choose one or use the camera.</p>
    <div id="picture" role="img" aria-label="The photo, with a box around each object" hidden>
      <canvas id="photo"></canvas>
      <canvas id="masks"></canvas>
      <div id="boxes"></div>
    </div>
  </section>
  <section id="results" aria-label="Objects">
    <p id="status" role="status"></p>
    <ul id="classes"></ul>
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
  "connect-src 'self'",
  'img-src data:',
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
