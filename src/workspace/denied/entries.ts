import { readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type DeniedPaths, splitGlob } from '../../policy/paths.ts';
import type { PathRule } from '../../policy/rule.ts';
import { hasCode } from '../../store/disk.ts';

/** A file or folder that a rule covers, by its real path. */
export interface DeniedEntry {
  path: string;
  /** If not, it is only read-only. */
  isHidden: boolean;
}

const GONE = ['ENOENT', 'ENOTDIR', 'ELOOP'];

const plain = (name: string) => name.normalize().toLowerCase();

interface Search {
  rules?: PathRule[];
  locked?: 'throw' | 'skip';
  /** Paths from the root that stay open, with all that is in them. */
  spared?: ReadonlySet<string>;
}

/** The outermost entries below `root` that these rules cover. It looks only where one could be. */
export function deniedEntries(
  root: string,
  denied: DeniedPaths,
  { rules = denied.rules, locked = 'throw', spared }: Search = {},
): DeniedEntry[] {
  const reaches = rules.map(({ glob, scope }) => {
    const [literal, rest] = splitGlob(plain(glob));
    const depth = /\*\*|\{/.test(glob) ? Number.POSITIVE_INFINITY : literal.length + rest.length;
    return { literal, depth, scope };
  });
  const found: DeniedEntry[] = [];
  const skipped = [...GONE, ...(locked === 'skip' ? ['EACCES'] : [])];
  const list = (folder: string) =>
    unless(skipped, () => readdirSync(folder, { withFileTypes: true }));

  function visit(names: string[], isReadOnly: boolean): void {
    const open = reaches.filter(
      ({ literal, depth, scope }) =>
        names.length < depth &&
        (scope === 'read' || !isReadOnly) &&
        names.every((name, at) => at >= literal.length || literal[at] === plain(name)),
    );
    if (open.length === 0) return;

    for (const entry of list(join(root, ...names)) ?? []) {
      const inner = [...names, entry.name];
      const path = inner.join('/');
      if (entry.name === '.git' || spared?.has(path)) continue;

      const isDenied = denied.ruleAgainst('edit', path) !== undefined;
      const isHidden = isDenied && denied.ruleAgainst('read', path) !== undefined;

      const real = (isHidden || (isDenied && !isReadOnly)) && realPathOf(join(root, path), skipped);
      if (real) found.push({ path: real, isHidden });

      // A link is followed only where a rule spells out its name.
      const isNamed = open.some(({ literal }) => literal[names.length] === plain(entry.name));
      if (!isHidden && (entry.isDirectory() || isNamed)) visit(inner, isDenied);
    }
  }

  visit([], false);
  return found;
}

/** The same, with a folder below `root` in the place of its entries where all of them are hidden. */
export function byWholeFolders(root: string, entries: DeniedEntry[]): DeniedEntry[] {
  const hidden = new Set(entries.filter(({ isHidden }) => isHidden).map(({ path }) => path));
  const isWhole = (folder: string) =>
    folder !== root && readdirSync(folder).every((name) => hidden.has(join(folder, name)));
  const folders = new Set([...new Set([...hidden].map((path) => dirname(path)))].filter(isWhole));
  if (folders.size === 0) return entries;

  return byWholeFolders(root, [
    ...entries.filter(({ path }) => !folders.has(dirname(path))),
    ...[...folders].map((path) => ({ path, isHidden: true })),
  ]);
}

/** Undefined unless it leads to a file or a folder. Nothing can be mounted on anything else. */
export function realPathOf(path: string, skipped = GONE): string | undefined {
  return unless(skipped, () => {
    const stats = statSync(path);
    return stats.isFile() || stats.isDirectory() ? realpathSync.native(path) : undefined;
  });
}

function unless<T>(codes: string[], look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}
