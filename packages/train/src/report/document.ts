import { createHash } from 'node:crypto';
import { sealed, writeFileAtomically } from '@det/core/internal';
import { type Content, html, Markup, shorten } from './markup.ts';
import { style } from './style.ts';

export interface Page {
  /** The command that writes such pages. */
  command: string;
  title: string;
  subtitle?: string;
  body: Content;
  /** The only script that the page may run. It must hold none of the user's text. */
  script?: string;
}

export const generator = (command: string): Markup => html`<meta name="generator" content="det ${command}">`;

/** Replaces `file`, atomically, with a sealed page that can load nothing from elsewhere. */
export async function writePage(
  file: string,
  { command, title, subtitle, body, script }: Page,
): Promise<void> {
  const allowed = script && `; script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'`;
  const page = html`<!doctype html>
    <html lang="en"><head><meta charset="utf-8">${generator(command)}
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'${allowed}">
    <link rel="icon" href="data:,"><title>${shorten(title)}</title><style>${new Markup(style)}</style></head>
    <body><main><header><h1>${shorten(title)}</h1>${subtitle && html`<p>${shorten(subtitle, 300)}</p>`}</header>
    ${body}
    </main>${script && html`<script>${new Markup(script)}</script>`}</body></html>`;
  await writeFileAtomically(file, [sealed(Buffer.from(page.text), 'page.html')]);
}
