import { statSync } from 'node:fs';
import { join } from 'node:path';
import { clip } from '../../../machines/shared/text.ts';
import { isWithin } from '../../store/disk.ts';
import { fields } from '../git/run.ts';
import { type FileContext, gitOutput, repositoriesOf } from './context.ts';
import { matcher } from './glob.ts';
import { isInGitFolder, resolveIn } from './paths.ts';

const MAX_MATCHES = 200;
const MAX_LINE = 400;
const MAX_CHARACTERS = 30_000;
const FILES_PER_CALL = 25;
const NAMES_PER_CALL = 1_000;

type Search = (flags: string[], paths: string[]) => Promise<string>;

/** Finds the files first and reads lines only from those it shows, so a broad pattern is cheap. */
export async function grep(
  input: { pattern: string; path?: string; glob?: string },
  context: FileContext,
): Promise<string> {
  const scope = resolveIn(context.root, input.path ?? '.') || '.';
  statSync(join(context.root, scope));

  const isWanted = await fileFilter(input.glob, scope);
  const found = await Promise.all(
    repositoriesOf(context).map(async (repository) => {
      const { prefix } = repository;
      const search = searcher(input.pattern, repository);
      const inner = scopeIn(prefix, scope, context);
      const names = inner === undefined ? [] : await matchingFiles(search, inner, repository);
      const isOwn = (name: string) => prefixOf(prefix + name, context) === prefix;
      return {
        prefix,
        search,
        files: names.filter((name) => isOwn(name) && isWanted(prefix + name)),
      };
    }),
  );
  const count = found.reduce((sum, { files }) => sum + files.length, 0);
  if (count === 0) return 'No matches. Binary and ignored files are not searched.';

  const lines: string[] = [];
  let size = 0;
  const groups = found.flatMap(({ files, ...where }) =>
    [...groupsOf(files, FILES_PER_CALL)].map((group) => ({ ...where, group })),
  );

  for (const { prefix, search, group } of groups) {
    const flags = ['--no-exclude-standard', '-n', `--max-count=${MAX_MATCHES + 1}`];
    const output = context.mask(await search(flags, group));

    for (const [, name, number, text = ''] of output.matchAll(/([^\0]+)\0(\d+)\0([^\n]*)\n/gy)) {
      if (lines.length === MAX_MATCHES || size > MAX_CHARACTERS) {
        const note = `[More matches, in ${count} files in all. Narrow pattern, path or glob]`;
        return [...lines, note].join('\n');
      }

      const line = `${prefix}${name}:${number}:${clip(text.trimEnd(), MAX_LINE).replaceAll('\n', ' ')}`;
      lines.push(line);
      size += line.length;
    }
  }

  return lines.join('\n');
}

/** How the names in the innermost repository that holds `path` begin. */
function prefixOf(path: string, { submodules }: FileContext): string {
  const owner = submodules.findLast((submodule) => isWithin(submodule.path, path));
  return owner ? `${owner.path}/` : '';
}

/** The part of `scope` that lies in the repository at `prefix`, if any does. */
function scopeIn(prefix: string, scope: string, context: FileContext): string | undefined {
  if (prefix === prefixOf(scope, context)) return scope.slice(prefix.length) || '.';

  return prefix && isWithin(scope, prefix) ? '.' : undefined;
}

/** `--untracked` makes git walk the folders itself, and that walk follows no link. */
function searcher(pattern: string, context: FileContext): Search {
  return async (flags, paths) => {
    const { code, stdout, stderr } = await context.git(
      [
        ...['grep', '--untracked', '--perl-regexp', '-I', '-z', ...flags],
        ...['--no-color', '--no-column', '--no-textconv', '--no-recurse-submodules'],
        ...['-e', pattern, '--', ...paths.map((path) => `:(literal)${path}`)],
      ],
      context.signal,
    );

    if (code > 1) {
      throw new Error(
        `${stderr.trim()}\nThe pattern is a Perl regular expression: escape ( [ { and the like.`,
      );
    }

    return stdout;
  };
}

async function matchingFiles(search: Search, scope: string, context: FileContext) {
  const [found, ignored] = await Promise.all([
    search(['-l'], [scope]),
    ignoredButWanted(scope, context),
  ]);

  const names = new Set(fields(found));
  for (const group of groupsOf(ignored, NAMES_PER_CALL)) {
    for (const name of fields(await search(['-l', '--no-exclude-standard'], group))) {
      names.add(name);
    }
  }

  return [...names].filter((name) => !isInGitFolder(name)).sort();
}

/** What an ignore rule hides though it was asked for by name, or is tracked. */
async function ignoredButWanted(scope: string, context: FileContext): Promise<string[]> {
  if (scope !== '.') {
    const { code } = await context.git(
      ['check-ignore', '-q', '--no-index', '--', `./${scope}`],
      context.signal,
    );
    if (code === 0) return [scope];
  }

  const listing = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];
  return fields(await gitOutput(context, [...listing, '--', `:(literal)${scope}`]));
}

/** A glob with no slash matches a file's name at any depth. Others start at the root or `scope`. */
async function fileFilter(glob: string | undefined, scope: string) {
  if (!glob) return () => true;

  const isMatch = await matcher(glob.includes('/') ? glob : glob.replace(/^!?/, '$&**/'));
  const mayBeRelative = scope !== '.' && !glob.startsWith('!');

  return (name: string) =>
    isMatch(name) || (mayBeRelative && isMatch(name.slice(scope.length + 1)));
}

function* groupsOf(names: string[], size: number): Generator<string[]> {
  for (let at = 0; at < names.length; at += size) yield names.slice(at, at + size);
}
