// Reads declarations and doc comments from the compiler's symbols.
import { relative, sep } from 'node:path';
import { SymbolFlags } from 'typescript/sync';
import { blocks, code, fence, prose } from './markdown.mjs';
import { checker, root } from './program.mjs';

export const resolved = (symbol) =>
  symbol && symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

/** False for what Node, zod or the language declares. */
export const isOwn = (symbol) =>
  symbol.declarations.length > 0 && !symbol.declarations[0].path.includes('/node_modules/');

export const declarationOf = (symbol) => symbol?.declarations[0]?.resolve();

export const fileOf = (node) => relative(root, node.getSourceFile().fileName).replaceAll(sep, '/');

export function placeOf(node) {
  const line = node.getSourceFile().text.slice(0, node.getStart()).split('\n').length;
  return `${fileOf(node)}:${line}`;
}

/** Source text, without comments. */
export const textOf = (node) => node.getText().replace(/^\s*(\/\*\*[\s\S]*?\*\/|\/\/.*)\n/gm, '');

export const isInternal = (symbol) => symbol.getJsDocTags(checker).some(({ name }) => name === 'internal');

const tags = {
  example: (text) => (text.includes('```') ? text.replaceAll('```ts\n', '```typescript\n') : fence(text)),
  param: (text) => prose(text.replace(/^\S+/, (name) => `${code(name)}:`)),
};

/** A symbol's doc comment with its tags, as Markdown. */
export function commentOf(symbol) {
  const tagged = symbol.getJsDocTags(checker).map(({ name, text = '' }) => {
    const label = name[0].toUpperCase() + name.slice(1);
    return tags[name]?.(text.trim()) ?? `${label}: ${prose(text)}`;
  });
  return blocks(
    prose(symbol.getDocumentationComment(checker)).replaceAll('```ts\n', '```typescript\n'),
    tagged,
  );
}
