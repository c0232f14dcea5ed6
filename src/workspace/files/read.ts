import { isUtf8 } from 'node:buffer';
import { outputOfImage } from '../../project/images.ts';
import type { FileContext, InputOf } from './context.ts';
import { readBytes } from './disk.ts';
import { decode } from './encoding.ts';

const MAX_LINES = 2_000;
const MAX_CHARACTERS = 50_000;

/** An agent is shown an image. A program's tool, which takes no numbers, gets text or an error. */
export async function readFile(input: InputOf<'read_file'>, context: FileContext) {
  const bytes = readBytes(context, input.path);
  const image = input.numbered && !isUtf8(bytes) && (await outputOfImage(bytes));

  return image || textOf(bytes, input, context);
}

function textOf(
  bytes: Buffer,
  { path, offset = 1, limit, numbered = false }: InputOf<'read_file'>,
  context: FileContext,
): string {
  const file = decode(bytes, path);
  const isLegacy = file.encoding === 'legacy';

  const text = context.mask(isLegacy ? bytes.toString() : file.text).replace(/^\uFEFF/, '');
  if (text === '') return '[The file is empty]';

  const page = pageOf(text, Math.max(1, offset), Math.min(limit || MAX_LINES, MAX_LINES), numbered);
  return isLegacy ? `${page}\n[Not UTF-8: \uFFFD stands for bytes that cannot be shown]` : page;
}

function pageOf(text: string, first: number, limit: number, numbered: boolean): string {
  const starts = lineStarts(text);
  const total = starts.length;
  const endOf = (line: number) => starts[line] ?? text.length;

  const start = starts[first - 1];
  if (start === undefined) {
    throw new Error(`The file has only ${total} lines. Use an offset from 1 to ${total}.`);
  }

  let last = Math.min(total, first + limit - 1);
  while (last > first && endOf(last) - start > MAX_CHARACTERS) last--;

  const end = Math.min(endOf(last), start + MAX_CHARACTERS);
  const plain = text.slice(start, end);
  const page = numbered ? withNumbers(plain, first) : plain;
  if (start === 0 && end === text.length) return page;

  const notes = [
    `Lines ${first} to ${last} of ${total}`,
    end < endOf(last) && `Line ${last} is cut short: use a command to see the rest of it`,
    last < total && `Continue with offset ${last + 1}`,
  ];

  return `${page}\n[${notes.filter(Boolean).join('. ')}]`;
}

function withNumbers(text: string, first: number): string {
  return lineStarts(text)
    .map((start, index, starts) => `${first + index}\t${text.slice(start, starts[index + 1])}`)
    .join('');
}

function lineStarts(text: string): number[] {
  const starts = [];

  for (let at = 0; at < text.length; at = text.indexOf('\n', at) + 1 || text.length) {
    starts.push(at);
  }

  return starts;
}
