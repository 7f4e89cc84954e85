// The curl and fetch calls that give the result on show.
import { detectAddress } from './api.ts';
import { byId, setText } from './dom.ts';
import { shellWord } from './quoting.ts';

const commands = {
  // To curl, "@-" is the standard input.
  curl: (name: string, url: string) =>
    `curl --data-binary ${shellWord(name === '-' ? '@./-' : `@${name}`)} \\\n  ${shellWord(url)}`,
  fetch: (name: string, url: string) => `import { readFile } from 'node:fs/promises';

const url = ${JSON.stringify(url)};
const body = await readFile(${JSON.stringify(name)});
const response = await fetch(url, { method: 'POST', body });
console.dir(await response.json(), { depth: null });`,
};

export function showCommands(fileName: string, threshold: number): void {
  for (const [id, write] of Object.entries(commands)) {
    setText(byId(id), write(fileName, detectAddress(threshold).href));
  }
}

async function copy(code: HTMLElement, button: HTMLElement): Promise<void> {
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = 'Copied';
  } catch {
    // Browsers allow the clipboard only on localhost or over HTTPS.
    getSelection()?.selectAllChildren(code);
    button.textContent = 'Selected';
  }
  setTimeout(() => setText(button, 'Copy'), 2000);
}

for (const id of Object.keys(commands)) {
  const button = byId(`copy-${id}`);
  button.addEventListener('click', () => copy(byId(id), button));
}
