// Bundles and serves a page that runs an exported file in the browser. The page's own code is in page/page.ts.
// After `pnpm build`: node examples/dist/browser/main.js [PORT]
import { fileURLToPath } from 'node:url';
import { context } from 'esbuild';

const [port = '3000'] = process.argv.slice(2);

const bundler = await context({
  absWorkingDir: fileURLToPath(new URL('../../browser/page', import.meta.url)),
  entryPoints: ['index.html', 'page.ts'],
  bundle: true,
  format: 'esm',
  loader: { '.html': 'copy', '.wasm': 'file' },
  outdir: 'dist',
  write: false,
});
const address = await bundler.serve({ host: '127.0.0.1', port: Number(port) });
console.log(`Open http://127.0.0.1:${address.port}`);
