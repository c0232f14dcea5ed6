import { closeSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listOf } from '../../../machines/shared/text.ts';
import type { FileContext, InputOf } from './context.ts';
import { hiddenNote } from './denied.ts';
import { openFile, readBytes } from './disk.ts';
import { encodingOf } from './encoding.ts';
import { findFiles, groupsOf, isPlainFile } from './find.ts';
import { isAscii, resolveIn } from './paths.ts';
import { patternArguments, ripgrep } from './ripgrep.ts';

const MAX_MATCHES = 200;
const MAX_CONTEXT = 50;
const MAX_LINE = 400;
const MAX_CHARACTERS = 30_000;
const FILES_PER_CALL = 100;
const NAMES_IN_NOTE = 10;

/** A match has a column, and a line around one has none. */
const PRINTED_LINE = /^\/dev\/fd\/(\d+)\0(\d+)(?::(\d+):|-)([^\n]*)/gm;

interface Line {
  name: string;
  number: number;
  /** In bytes, from 1. */
  column: number | undefined;
  text: string;
}

/** Finds the files first and reads lines only from those it shows, so a broad pattern is cheap. */
export async function grep(input: InputOf<'grep'>, context: FileContext): Promise<string> {
  const scope = resolveIn(context.root, input.path ?? '.') || '.';
  const stats = statSync(join(context.root, scope));
  if (!stats.isFile() && !stats.isDirectory()) return 'No matches: that is not a regular file.';

  const pattern = patternArguments(input.pattern, input.ignore_case);
  const where = { scope, glob: input.glob };
  const { files, unread } = await findFiles(pattern, where, context);

  const shown =
    files.length === 0
      ? await describeNothing(input, pattern, scope, context)
      : input.files_only
        ? showNames(files, context)
        : await showLines(files, pattern, Math.min(input.context ?? 0, MAX_CONTEXT), context);

  // Nothing says which encoding such a file has, so its other letters cannot be compared.
  const isBlind = !isAscii(input.pattern) && !input.pattern.includes('\uFFFD');
  const garbled = isBlind
    ? (await findFiles(patternArguments('\uFFFD'), where, context)).files
    : [];
  const legacy = garbled.filter((name) => mayBeLegacy(name, context));

  return context.mask(
    [
      ...shown,
      ...note('Could not be read', unread),
      ...note('Not UTF-8, so only their ASCII was searched', legacy),
    ].join('\n'),
  );
}

function mayBeLegacy(name: string, context: FileContext): boolean {
  try {
    return encodingOf(readBytes(context, name)) === 'legacy';
  } catch {
    return true;
  }
}

function note(heading: string, names: string[]): string[] {
  return names.length > 0 ? [`[${heading}: ${listOf(names, NAMES_IN_NOTE)}]`] : [];
}

async function describeNothing(
  input: InputOf<'grep'>,
  pattern: string[],
  scope: string,
  context: FileContext,
): Promise<string[]> {
  const others = input.glob ? (await findFiles(pattern, { scope }, context)).files : [];

  return [
    `No matches. Binary files are not searched, nor ignored ones unless path names them.${hiddenNote(context)}`,
    ...(input.pattern.includes('\\|') ? ['[\\| is a plain bar here. Use | for "or"]'] : []),
    ...note('These match, but are outside the glob', others),
  ];
}

function showNames(files: string[], context: FileContext): string[] {
  const names = files.slice(0, MAX_MATCHES).filter((name) => isPlainFile(name, context));
  const more = files.length - MAX_MATCHES;

  return more > 0 ? [...names, `[${more} more. Narrow pattern, path or glob]`] : names;
}

async function showLines(files: string[], pattern: string[], around: number, context: FileContext) {
  const shown: string[] = [];
  const silent = new Set(files);
  let previous: Line | undefined;
  let matches = 0;
  let size = 0;

  for (const group of groupsOf(files, FILES_PER_CALL)) {
    for (const line of await linesOf(group, [...pattern, `--context=${around}`], context)) {
      const { name, number, column } = line;
      if ((column && matches === MAX_MATCHES) || size > MAX_CHARACTERS) {
        const advice = 'Narrow pattern, path or glob, or use files_only';
        return [...shown, `[More matches, in ${files.length} files in all. ${advice}]`];
      }

      const isApart = previous && (previous.name !== name || previous.number !== number - 1);
      if (around > 0 && isApart) shown.push('--');

      const text = [name, number, excerpt(line, context)].join(column ? ':' : '-');
      shown.push(text);
      silent.delete(name);
      size += text.length;
      if (column) matches++;
      previous = line;
    }
  }

  return [...shown, ...note('These match, but are binary or cannot be opened', [...silent])];
}

/** Ripgrep gets open files and not names, so a link that a command makes meanwhile leads nowhere. */
async function linesOf(names: string[], flags: string[], context: FileContext) {
  const opened = names.flatMap((name) => {
    try {
      return { name, descriptor: openFile(context, name).descriptor };
    } catch {
      return [];
    }
  });
  if (opened.length === 0) return [];

  const descriptors = opened.map(({ descriptor }) => descriptor);
  const paths = opened.map((_, index) => `/dev/fd/${index + 3}`);
  const format = ['--threads=1', '-H', '-n', '--column', `--max-count=${MAX_MATCHES + 1}`];
  const { output } = await ripgrep([...flags, ...format, ...paths], context, descriptors).finally(
    () => descriptors.map((descriptor) => closeSync(descriptor)),
  );

  return [...output.matchAll(PRINTED_LINE)].map(
    ([, descriptor, number, column, text = '']): Line => ({
      name: opened[Number(descriptor) - 3]?.name ?? '',
      number: Number(number),
      column: column ? Number(column) : undefined,
      text,
    }),
  );
}

/** The line, or of a long one the part around its first match. */
function excerpt({ text, column = 1 }: Line, { mask }: FileContext): string {
  const whole = mask(text.replace(/^\uFEFF/, '')).trimEnd();
  if (whole.length <= MAX_LINE) return whole;

  const at = mask(Buffer.from(text).toString('utf8', 0, column - 1)).length;
  const start = Math.max(0, Math.min(at - MAX_LINE / 4, whole.length - MAX_LINE));
  const rest = whole.length - start - MAX_LINE;
  const gap = (count: number) => (count > 0 ? [`[${count} characters left out]`] : []);

  return [...gap(start), whole.slice(start, start + MAX_LINE), ...gap(rest)].join(' ');
}
