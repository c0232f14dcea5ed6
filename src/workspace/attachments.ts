import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { messageOf, UsageError } from '../../machines/shared/errors.ts';
import { listOf } from '../../machines/shared/text.ts';
import { deniedPaths } from '../policy/paths.ts';
import { looksSecret } from '../project/files.ts';
import { type FileScope, isHidden } from './files/denied.ts';
import { readBytes } from './files/disk.ts';
import { decode } from './files/encoding.ts';
import { resolveIn } from './files/paths.ts';
import { findRepository, type Repository } from './git/repository.ts';
import { fields, spawnGit } from './git/run.ts';

/** `@path` or `@"a path"`, at the start of a word. */
const MENTION = /(?<![^\s([])@(?:"([^"\n]+)"|(\S+))/g;
const CLOSING_MARKS = /[.,;:!?)\]]+$/;

/** A message may have 200,000 characters. */
const MOST_CHARACTERS = 150_000;

const HEADING =
  "\n\nThese files are attached as they are in my checkout now. The team's branch may differ or lack them, so pass on what a teammate needs.\n";

async function filesIn({ root }: Repository): Promise<string[]> {
  const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--deduplicate'];
  return fields((await spawnGit(root, args)).stdout).filter((path) => !looksSecret(path));
}

/** The user's tracked and untracked files, from the root, less ignored ones and likely secrets. */
export async function attachableFiles(cwd = process.cwd()): Promise<string[]> {
  return (await filesIn(await findRepository(cwd))).sort();
}

/** A path counts from the root, as it does for agents, or else from where the user stands. */
function pathMeant({ root, folder }: Repository, written: string): string | undefined {
  return [written, written.replace(CLOSING_MARKS, '')]
    .filter(Boolean)
    .flatMap((path) => [posix.normalize(path), posix.join(folder, path)])
    .find((path) => existsSync(join(root, path)));
}

/** A file's text, or the names in a folder. */
function contentOf(scope: FileScope, path: string, files: string[]): string {
  const real = resolveIn(scope.root, path);
  if (files.includes(real)) {
    const bytes = readBytes(scope, real);
    const { text, encoding } = decode(bytes, path);
    return (encoding === 'legacy' ? bytes.toString() : text).replace(/^\uFEFF/, '');
  }

  const inside = files.filter(
    (file) => (!real || file.startsWith(`${real}/`)) && !isHidden(file, scope),
  );
  if (inside.length > 0) return inside.join('\n');
  throw new Error('git ignores it, or it looks like a secret. Paste what the team needs of it.');
}

/** `text` with the files that it mentions. A word such as `@types/node` that names none is left alone. */
export async function withAttachments(
  text: string,
  cwd = process.cwd(),
  deny: readonly string[] = [],
): Promise<string> {
  const mentions = Array.from(text.matchAll(MENTION), ([, quoted, bare = '']) => quoted ?? bare);
  if (mentions.length === 0) return text;

  const repository = await findRepository(cwd);
  const paths = [...new Set(mentions.flatMap((written) => pathMeant(repository, written) ?? []))];
  if (paths.length === 0) return text;

  const files = await filesIn(repository);
  const scope = { root: repository.root, denied: await deniedPaths(deny) };
  const attached = paths.map((path) => {
    try {
      const content = contentOf(scope, path, files);
      return `<file path=${JSON.stringify(path)}>\n${content.trimEnd()}\n</file>`;
    } catch (cause) {
      throw new UsageError(`Not sent. @${path} cannot be attached: ${messageOf(cause)}`, { cause });
    }
  });

  const all = attached.join('\n');
  if (all.length <= MOST_CHARACTERS) return text + HEADING + all;
  throw new UsageError(
    `Not sent. ${listOf(paths, 5)} would add ${all.length} characters, and ${MOST_CHARACTERS} fit. Without the @, the team reads a committed file itself.`,
  );
}

/** What the user typed of a message, and the paths that went with it. */
export function withoutAttachments(message: string): { text: string; paths: string[] } {
  const [text = '', attached = ''] = message.split(HEADING);
  return { text, paths: attached.match(/(?<=^<file path=").*(?=">$)/gm) ?? [] };
}
