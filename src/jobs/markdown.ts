import type { BlockContent, Nodes, Paragraph, PhrasingContent, Table, TableRow } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmToMarkdown } from 'mdast-util-gfm';
import { toMarkdown } from 'mdast-util-to-markdown';
import { plain } from '../views/text.ts';

/**
 * Reports end up in pull requests and job summaries, where a model's words must stay words. So a
 * report is a tree, in which a string is always text, and only the library writes Markdown.
 */

export type Block = BlockContent;
export type Phrase = string | PhrasingContent;

/** All of Markdown but paragraphs, code spans and fences. What is not parsed stays as it was written. */
const NOT_PARSED = [
  ...['attention', 'autolink', 'blockQuote', 'characterEscape', 'characterReference'],
  ...['codeIndented', 'definition', 'hardBreakEscape', 'headingAtx', 'htmlFlow', 'htmlText'],
  ...['labelStartImage', 'labelStartLink', 'labelEnd', 'list', 'setextUnderline', 'thematicBreak'],
];

function text(value: string): PhrasingContent {
  // The space of no width keeps a name from notifying anybody.
  return { type: 'text', value: value.replace(/\s+/g, ' ').replace(/@(?=\w)/g, '@\u200B') };
}

function phrasing(phrases: Phrase[]): PhrasingContent[] {
  return phrases.map((phrase) => (typeof phrase === 'string' ? text(plain(phrase)) : phrase));
}

function parsed(written: string, notParsed: string[]): Nodes[] {
  const extensions = [{ disable: { null: notParsed } }];
  return fromMarkdown(plain(written).trim(), { extensions }).children;
}

function textAndCode(node: Nodes): PhrasingContent[] {
  if ('children' in node) return node.children.flatMap(textAndCode);
  if (node.type === 'inlineCode') return [code(node.value)];
  return [text('value' in node ? node.value : ' ')];
}

/** Somebody else's text on one line. Only its code spans keep their meaning. */
export function words(written: string): PhrasingContent[] {
  return parsed(written.replace(/\s+/g, ' '), [...NOT_PARSED, 'codeFenced']).flatMap(textAndCode);
}

/** Somebody else's text in paragraphs. Only its code spans and fences keep their meaning. */
export function prose(written: string): Block[] {
  return parsed(written, NOT_PARSED).map((node) =>
    node.type === 'code'
      ? fenced(node.value, node.lang?.match(/^[\w+#-]+$/)?.[0])
      : paragraph(...textAndCode(node)),
  );
}

export function code(value: string): PhrasingContent {
  return { type: 'inlineCode', value: plain(value).replace(/\s+/g, ' ') };
}

export function strong(value: string): PhrasingContent {
  return { type: 'strong', children: phrasing([value]) };
}

export function paragraph(...phrases: Phrase[]): Paragraph {
  return { type: 'paragraph', children: phrasing(phrases) };
}

export function heading(depth: 1 | 2 | 3, ...phrases: Phrase[]): Block {
  return { type: 'heading', depth, children: phrasing(phrases) };
}

export function fenced(value: string, lang?: string): Block {
  return { type: 'code', lang, value: plain(value).trimEnd() };
}

/** The first row is the heading. */
export function table(rows: Phrase[][][]): Table {
  // In a cell, a code span would lose a backslash that stands before a bar.
  const safe = (node: PhrasingContent) =>
    node.type === 'inlineCode' && node.value.includes('\\|') ? text(node.value) : node;

  const children = rows.map(
    (cells): TableRow => ({
      type: 'tableRow',
      children: cells.map((cell) => ({ type: 'tableCell', children: phrasing(cell).map(safe) })),
    }),
  );
  return { type: 'table', children };
}

/** Nothing, if there are no items. */
export function listSection(title: string, items: Phrase[][]): Block[] {
  if (items.length === 0) return [];

  const children = items.map((item) => ({
    type: 'listItem' as const,
    children: [paragraph(...item)],
  }));
  return [heading(2, title), { type: 'list', spread: false, children }];
}

export function markdownOf(children: Block[]): string {
  const extensions = [gfmToMarkdown({ tablePipeAlign: false })];
  return toMarkdown({ type: 'root', children }, { bullet: '-', extensions }).trim();
}

export function dollars(usd: number | null): string {
  return usd === null ? 'unknown' : `$${usd.toFixed(2)}`;
}
