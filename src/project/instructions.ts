import { posix } from 'node:path';
import { UsageError } from '../../machines/shared/errors.ts';
import { looksSecret, type ProjectFiles } from './files.ts';
import { readText, skippingFaults, skippingRefusedLinks, type Warn } from './reading.ts';
import { loadRules, RULES_FOLDER, USER_RULES_FOLDER } from './rules.ts';
import { isUsers, USER_FOLDER } from './user-files.ts';

const MAX_BYTES = 256 * 1024;
const MAX_FILES = 100;
const MAX_IMPORT_DEPTH = 4;

const PLACES = [
  ['.', 'agents.md'],
  ['.', 'claude.md'],
  ['.claude', 'claude.md'],
  ['.', 'claude.local.md'],
] as const;

const CODE = /^ *(```|~~~)[\s\S]*?^ *\1|`[^`\n]*`/gm;
const IMPORT = /(?<=^|[\s(])@([^\s)]{1,1000})/g;
const NOT_TEXT = /\.(png|jpe?g|gif|webp|ico|pdf|zip|gz)$/i;

/** What every agent is told: the user's own files, those from the root down to `folder`, and rules. */
export async function loadInstructions(
  files: ProjectFiles,
  warn: Warn,
  folder = '.',
): Promise<string> {
  const optional = async (roots: string[]) =>
    (await skippingFaults(sectionsOf(files, roots, warn), warn)) ?? [];
  const general = async (place: string) =>
    (await loadRules(files, warn, place)).flatMap(({ path, globs }) =>
      globs.length > 0 ? [] : path,
    );
  const own = files.hasUsers
    ? [`${USER_FOLDER}/CLAUDE.md`, ...(await general(USER_RULES_FOLDER))]
    : [];

  const sections = [
    ...(await optional(own)),
    ...(await sectionsOf(files, await findInstructionFiles(files, warn, folder), warn)),
    ...(await optional(await general(RULES_FOLDER))),
  ];
  return [...new Set(sections)].join('\n\n');
}

export function isInstructionFile(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1).toLowerCase();
  return PLACES.some(([, wanted]) => name === wanted);
}

/** The text of each of these files and of those that they import, once, under its path. */
export async function sectionsOf(
  files: ProjectFiles,
  roots: string[],
  warn: Warn,
): Promise<string[]> {
  const visited = new Set<string>();
  const pathByText = new Map<string, string>();
  let bytes = 0;

  async function include(path: string, depth: number, importer = ''): Promise<void> {
    if (visited.has(path)) return;
    visited.add(path);

    const reading = depth === 0 ? readText(files, path) : readImport(files, path, importer, warn);
    const text = (await skippingRefusedLinks(reading, warn))?.trim();
    if (!text || pathByText.has(text)) return;

    if (!onlyPointsElsewhere(text)) pathByText.set(text, path);
    bytes += Buffer.byteLength(text);
    if (bytes > MAX_BYTES || pathByText.size > MAX_FILES) {
      throw new UsageError(
        `${path} takes the instructions past their limit of ${MAX_BYTES / 1024} KiB in ${MAX_FILES} files. Shorten them, or put a path in backticks to mention it without importing it.`,
        { code: 'INVALID_PROJECT' },
      );
    }

    if (depth === MAX_IMPORT_DEPTH) return;
    for (const imported of importsOf(text, path)) await include(imported, depth + 1, path);
  }

  for (const path of roots) {
    // A root that an earlier one imports is still read as a root, even if git ignores it.
    visited.delete(path);
    await include(path, 0);
  }

  return [...pathByText].map(([text, path]) => `Contents of ${path}:\n\n${text}`);
}

async function findInstructionFiles(
  files: ProjectFiles,
  warn: Warn,
  folder: string,
): Promise<string[]> {
  const paths =
    folder === '.' ? [] : await findInstructionFiles(files, warn, posix.dirname(folder));

  for (const [place, wanted] of PLACES) {
    const directory = posix.join(folder, place);
    const names = (await skippingRefusedLinks(files.list(directory), warn)) ?? [];
    const matches = names.filter((name) => name.toLowerCase() === wanted).sort();
    paths.push(...matches.map((name) => posix.join(directory, name)));
  }
  return paths;
}

async function readImport(
  files: ProjectFiles,
  path: string,
  importer: string,
  warn: Warn,
): Promise<string | undefined> {
  if (NOT_TEXT.test(path)) return undefined;

  // A repository must not bring in what is in the user's home.
  const isOwn = isUsers(importer) && isUsers(path);
  if (!isOwn && /^(\/|~|\.\.(\/|$))/.test(path)) {
    // `@/components` is a module alias far more often than it is an import.
    if (path.endsWith('.md')) warn(`@${path} is outside the repository, so it was not imported.`);
  } else if (looksSecret(path) || (await files.isIgnored?.(path))) {
    warn(`@${path} is ignored by git or may hold secrets, so it was not imported.`);
  } else {
    return readText(files, path);
  }
  return undefined;
}

/** The paths after each `@` outside code, relative to the root. Most name no file, like `@team`. */
function importsOf(text: string, importer: string): string[] {
  return [...text.replace(CODE, ' ').matchAll(IMPORT)].map(([, mention = '']) => {
    const path = mention.replace(/#.*|[.,;:!?]+$/, '');
    return /^[/~]/.test(path) ? path : posix.join(posix.dirname(importer), path);
  });
}

/** A lone import of the other file, or a link to it as a commit stores one. */
function onlyPointsElsewhere(text: string): boolean {
  return /^@?(\.\.?\/)?(agents|claude)\.md$/i.test(text);
}
