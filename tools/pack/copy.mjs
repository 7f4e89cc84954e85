// Copies files into a folder, as `cp` does where there is one. Usage: copy.mjs FOLDER FILE…
import { copyFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const [folder, ...files] = process.argv.slice(2);
for (const file of files) copyFileSync(file, join(folder, basename(file)));
