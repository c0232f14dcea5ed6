import type { Letter } from './mail.ts';

/** Text that cannot close the runtime's own tags or pass for one. All else stays as written. */
export function inert(text: string): string {
  return text.replace(/<(?=\s*\/?\s*(mail|assignment)\b)/gi, '&lt;');
}

/** A letter as its reader sees it. Every attribute is a name or an id that the runtime checked. */
export function envelope(letter: Letter, limit = Number.POSITIVE_INFINITY): string {
  const { id, type, from, task, request, content } = letter;
  const attributes = Object.entries({ id, type, from, task, request })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}="${value}"`);

  const body =
    content.length > limit
      ? `${content.slice(0, limit).toWellFormed()}\n[Cut short. read_mail ${id} has the rest.]`
      : content;

  return `<mail ${attributes.join(' ')}>\n${inert(body)}\n</mail>`;
}
