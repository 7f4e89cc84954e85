export const byId = <Kind extends HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;

/** Strings become text nodes, so the name of a class or a file is never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** Writing the same text again would drop the user's selection, and make a screen reader repeat it. */
export function setText(target: Element, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

export const formatCount = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;
