import type { FileContext, InputOf } from './context.ts';
import { readBytes, writeBytes } from './disk.ts';
import { encode, encodingOf, textOf } from './encoding.ts';
import { codeOf, isAscii } from './paths.ts';

const MARK = '\uFEFF';
const ENDING_NAMES: Record<string, string> = { '\n': 'LF', '\r\n': 'CRLF', '\r': 'CR' };

export function writeFile({ path, content }: InputOf<'write_file'>, context: FileContext): string {
  if (path.endsWith('/')) throw new Error(`${path} names a folder. Add the name of the file.`);

  const before = bytesIfAny(context, path);
  const { bytes, kept } = inFormOf(before ?? Buffer.alloc(0), content, path);
  writeBytes(context, path, bytes);

  const wrote = `Wrote ${bytes.length} bytes to ${path}`;
  if (!before) return `${wrote}.`;

  const form = kept.length > 0 ? ` It keeps its ${kept.join(' and ')}.` : '';
  return `${wrote}, replacing a file of ${before.length} bytes.${form}`;
}

function bytesIfAny(context: FileContext, path: string): Buffer | undefined {
  try {
    return readBytes(context, path);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** A model sees no encoding, byte order mark or line ending, so a rewrite never means to change one. */
function inFormOf(before: Buffer, content: string, path: string) {
  const encoding = encodingOf(before);
  const old = textOf(before, encoding);
  if (old.includes('\0')) return { bytes: Buffer.from(content), kept: [] };

  if (encoding === 'legacy' && !isAscii(content)) {
    throw new Error(
      `Nothing was written: ${path} is not UTF-8, so only ASCII can be written safely. ` +
        'Use edit_file, or a command that knows the encoding.',
    );
  }

  const lacksMark = old.startsWith(MARK) && !content.startsWith(MARK);
  const marked = lacksMark ? MARK + content : content;
  const { text, endings } = withEndingsOf(old, marked);

  const kept = [
    ...(text === marked ? [] : [`${endings} line endings`]),
    ...(encoding.startsWith('utf16') ? ['UTF-16 encoding'] : lacksMark ? ['byte order mark'] : []),
  ];
  return { bytes: encode({ text, encoding }), kept };
}

/** A line that was there keeps its ending. Others take the most common one. */
function withEndingsOf(old: string, content: string): { text: string; endings?: string } {
  const line = old.includes('\n') ? /(?<=^|\n)([^\n]*?)(\r?\n)/g : /(?<=^|\r)([^\r\n]*)(\r)/g;
  const counts = new Map<string, number>();
  const endingsByLine = new Map<string, string[]>();

  for (const [, text = '', ending = ''] of [...old.matchAll(line)].reverse()) {
    counts.set(ending, (counts.get(ending) ?? 0) + 1);
    const endings = endingsByLine.get(text) ?? [];
    endings.push(ending);
    endingsByLine.set(text, endings);
  }

  const [usual] = [...counts].sort(([, a], [, b]) => b - a).map(([ending]) => ending);
  if (!usual) return { text: content };

  const lines = content.split(/\r?\n/);
  const ended = lines.slice(0, -1).map((text) => text + (endingsByLine.get(text)?.pop() ?? usual));
  return {
    text: ended.join('') + lines.at(-1),
    endings: counts.size > 1 ? 'mixed' : ENDING_NAMES[usual],
  };
}
