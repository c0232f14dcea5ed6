import { listOf } from '../../../machines/shared/text.ts';
import type { FileContext } from './context.ts';
import { readBytes, writeBytes } from './disk.ts';
import { decode, encode } from './encoding.ts';
import { isAscii } from './paths.ts';

interface Edit {
  path: string;
  old_text: string;
  new_text: string;
  replace_all?: boolean;
}

interface Span {
  start: number;
  end: number;
  line: number;
}

const LINE_ENDING = /\r?\n/g;

export function editFile(edit: Edit, context: FileContext): string {
  const { path } = edit;
  const oldLines = edit.old_text.split(LINE_ENDING);
  const newLines = edit.new_text.split(LINE_ENDING);

  if (edit.old_text === '') {
    throw new Error('old_text is empty. Quote the text to replace, or use write_file.');
  }

  const { text, encoding } = decode(readBytes(context, path), path);
  if (encoding === 'legacy') requireAscii(edit);

  const spans = findSpans(text, oldLines.join('\n'), !edit.replace_all);
  const lines = listOf([...new Set(spans.map((span) => String(span.line)))], 20);

  if (spans.length === 0) throw new Error(describeMiss(text, oldLines, path));
  if (spans.length > 1 && !edit.replace_all) {
    throw new Error(
      `old_text occurs ${spans.length} times in ${path} (lines ${lines}). ` +
        'Quote more of the text around it, or set replace_all.',
    );
  }
  if (encoding === 'legacy') for (const span of spans) requireWholeCharacters(text, span, path);

  let edited = '';
  let kept = 0;
  for (const span of spans) {
    edited += text.slice(kept, span.start) + replacement(text, span, oldLines, newLines);
    kept = span.end;
  }
  edited += text.slice(kept);

  if (edited === text) throw new Error('That edit changes nothing. Give a new_text that differs.');
  writeBytes(context, path, encode({ text: edited, encoding }));

  return spans.length === 1
    ? `Edited ${path} at line ${lines}.`
    : `Edited ${path} in ${spans.length} places (lines ${lines}).`;
}

/** Where `wanted` is in `text`, with `\n` matching either line ending. */
function findSpans(text: string, wanted: string, mayOverlap: boolean): Span[] {
  const plain = text.replaceAll('\r\n', '\n');
  const starts = positionsIn(text);
  const ends = positionsIn(text);
  const step = mayOverlap ? 1 : wanted.length;
  const spans = [];

  for (let at = plain.indexOf(wanted); at !== -1; at = plain.indexOf(wanted, at + step)) {
    const { index, line } = starts(at);
    spans.push({ start: index, end: ends(at + wanted.length).index, line });
  }

  return spans;
}

/** Maps rising positions in the text without its carriage returns back to `text`, in one pass. */
function positionsIn(text: string): (position: number) => { index: number; line: number } {
  let passed = 0;
  let index = 0;
  let line = 1;

  return (position) => {
    for (; passed < position; passed++) {
      if (text.startsWith('\r\n', index)) index++;
      if (text[index++] === '\n') line++;
    }

    return { index, line };
  };
}

/** A line that the edit leaves as it was keeps its ending. Others take the one at their place. */
function replacement(text: string, span: Span, oldLines: string[], newLines: string[]): string {
  if (newLines.length === 1) return newLines.join('');

  const endings = text.slice(span.start, span.end).match(LINE_ENDING) ?? [];
  const usual = endings.at(-1) ?? endingNear(text, span.start);
  let next = 0;

  const ended = newLines.slice(0, -1).map((line) => {
    const same = oldLines.indexOf(line, next);
    if (same === -1 || same >= endings.length) return line + (endings[next] ?? usual);

    next = same + 1;
    return line + endings[same];
  });

  return ended.join('') + newLines.at(-1);
}

function endingNear(text: string, index: number): string {
  const after = text.indexOf('\n', index);
  const newline = after === -1 ? text.lastIndexOf('\n') : after;
  if (newline === -1 && text.includes('\r')) return '\r';

  return text[newline - 1] === '\r' ? '\r\n' : '\n';
}

function requireAscii(edit: Edit): void {
  if (isAscii(edit.old_text + edit.new_text)) return;

  throw new Error(
    `${edit.path} is not UTF-8, so only ASCII can be matched or added safely. ` +
      'Keep old_text and new_text to ASCII, or use a command that knows the encoding.',
  );
}

/** In GBK or Shift JIS, the second byte of a character can look like a digit or a letter. */
function requireWholeCharacters(text: string, { start, line }: Span, path: string): void {
  if (start === 0 || text.charCodeAt(start - 1) < 0x80 || text.charCodeAt(start) < 0x30) return;

  throw new Error(
    `${path} is not UTF-8, and the match on line ${line} may start inside a character. ` +
      'Start old_text at a space or at the beginning of a line.',
  );
}

function describeMiss(text: string, oldLines: string[], path: string): string {
  const opening = oldLines.find((line) => line.trim())?.trim();
  const at = opening ? text.indexOf(opening) : -1;
  if (at === -1 && /^\d+\t/.test(opening ?? '')) {
    return `old_text is not in ${path}. Leave out the number and tab that start each line of read_file.`;
  }
  if (at === -1) {
    return `old_text is not in ${path}. Read the file again and copy the text exactly.`;
  }

  const line = text.slice(0, at).split('\n').length;
  return (
    `old_text is not in ${path}, though its first line is at line ${line}. ` +
    'Read from there and copy the text exactly, with its spaces and tabs.'
  );
}
