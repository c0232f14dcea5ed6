import { styleText } from 'node:util';
import { runInNewContext } from 'node:vm';
import type { List, Nodes, Table } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import stringWidth from 'string-width';
import { hasColours, paint } from '../output/text.ts';
import { printable, wrap } from './lines.ts';

/** Parsing shares a thread with the team, and some texts take it the square of their length. */
const MOST_MS = 1_000;
const NARROWEST = 12;

const childrenOf = (node: Nodes): Nodes[] => ('children' in node ? node.children : []);

/** Where there are no styles, a mark says the same. */
function styled(style: 'cyan' | 'italic' | 'strikethrough', mark: string, text: string): string {
  return hasColours() ? styleText(style, text) : mark + text + mark;
}

/** Text is made safe after parsing, since an entity can spell any character. */
function inline(node: Nodes): string {
  const inside = () => childrenOf(node).map(inline).join('');

  switch (node.type) {
    case 'strong':
      return paint('bold', inside());
    case 'emphasis':
      return styled('italic', '*', inside());
    case 'delete':
      return styled('strikethrough', '~~', inside());
    case 'inlineCode':
      return styled('cyan', '`', printable(node.value));
    case 'break':
      return '\n';
    case 'link':
    case 'image': {
      const [label, url] = [
        node.type === 'link' ? inside() : printable(node.alt ?? ''),
        printable(node.url),
      ];
      return url.endsWith(label) && label ? label : `${label} ${paint('dim', `(${url})`)}`;
    }
    case 'linkReference':
      return `${inside()} [${printable(node.identifier)}]`;
    case 'imageReference':
    case 'footnoteReference':
      return `[${printable(node.identifier)}]`;
    default:
      return 'value' in node ? printable(node.value) : inside();
  }
}

/** The children of `node` beside a label. Nesting stops once it leaves too little room. */
function beside(
  node: Nodes,
  first: string,
  rest: string,
  width: number,
  isSpread = true,
): string[] {
  const room = width - stringWidth(first);
  if (room < NARROWEST) throw new RangeError('The text is nested too deeply.');

  const rows = blocks(node, room, isSpread);
  return (rows.length > 0 ? rows : ['']).map((row, line) => (line === 0 ? first : rest) + row);
}

function listRows({ children, ordered, start }: List, width: number): string[] {
  return children.flatMap((item, position) => {
    const box = { true: '[x] ', false: '[ ] ' }[String(item.checked)] ?? '';
    const label = `${ordered ? `${(start ?? 1) + position}.` : '•'} ${box}`;
    return beside(item, label, ' '.repeat(label.length), width, item.spread ?? false);
  });
}

/** In columns if they fit, and otherwise each row as a list of its cells. */
function tableRows({ children }: Table, width: number): string[] {
  const cells = children.map((row) => row.children.map(inline));
  const [heading = [], ...body] = cells;
  const widths = heading.map((_, column) =>
    Math.max(...cells.map((row) => stringWidth(row[column] ?? ''))),
  );

  if (widths.reduce((sum, one) => sum + one + 2, -2) > width && body.length > 0) {
    return body.flatMap((row, position) => [
      ...(position > 0 ? [''] : []),
      ...row.flatMap((text, column) =>
        wrap(`${paint('bold', `${heading[column] ?? ''}:`)} ${text}`, width),
      ),
    ]);
  }

  const padded = (text: string, column: number) =>
    text + ' '.repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(text)));
  const line = (row: string[]) => row.map(padded).join('  ').trimEnd();
  const rule = line(widths.map((one) => '─'.repeat(one)));
  const lines = [paint('bold', line(heading)), paint('dim', rule), ...body.map(line)];
  return lines.flatMap((row) => wrap(row, width));
}

function block(node: Nodes, width: number): string[] {
  switch (node.type) {
    case 'heading':
      return wrap(paint('bold', inline(node)), width);
    case 'code':
      return wrap(printable(node.value), width - 2).map((row) => `  ${paint('cyan', row)}`);
    case 'blockquote':
      return beside(node, paint('dim', '▎ '), paint('dim', '▎ '), width);
    case 'list':
      return listRows(node, width);
    case 'table':
      return tableRows(node, width);
    case 'thematicBreak':
      return [paint('dim', '─'.repeat(Math.min(width, NARROWEST)))];
    case 'definition':
      return wrap(printable(`[${node.identifier}] ${node.url}`), width);
    case 'footnoteDefinition':
      return beside(node, `[${printable(node.identifier)}] `, '  ', width);
    default:
      return wrap(inline(node), width);
  }
}

function blocks(parent: Nodes, width: number, isSpread = true): string[] {
  return childrenOf(parent).flatMap((node, position) => [
    ...(isSpread && position > 0 ? [''] : []),
    ...block(node, width),
  ]);
}

/** A model's Markdown in rows of at most `width` columns. What is too slow or too deep stays as written. */
export function markdownRows(text: string, width: number): string[] {
  const source = printable(text);
  const options = {
    extensions: [gfm({ singleTilde: false })],
    mdastExtensions: [gfmFromMarkdown()],
  };
  const parse = () => fromMarkdown(source, options);

  try {
    return blocks(runInNewContext('parse()', { parse }, { timeout: MOST_MS }), width);
  } catch {
    return wrap(source, width);
  }
}
