import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { matcher } from './matcher.ts';
import { matches } from './pattern.ts';
import { type PathRule, parseRule } from './rule.ts';

/** What an agent wants of a path. What it may not read, it may not edit either. */
export type PathUse = PathRule['scope'];

/** What the user's deny rules say of paths. Those in the repository are given from its root. */
export interface DeniedPaths {
  rules: PathRule[];
  /** Whether any of them keeps a path from being read. */
  hidesSome: boolean;
  /** The rule that denies this path, or a folder above it. */
  ruleAgainst(access: PathUse, path: string): PathRule | undefined;
}

export function pathRules(texts: readonly string[]): PathRule[] {
  return texts.map(parseRule).filter((rule) => 'glob' in rule);
}

const compiled = new Map<string, Promise<DeniedPaths>>();

/** The rules that start at one place. Letter case does not count, as on some file systems. */
export function deniedPaths(
  texts: readonly string[],
  from: PathRule['from'] = 'repository',
): Promise<DeniedPaths> {
  const key = JSON.stringify([from, texts]);
  const found = compiled.get(key) ?? compile(pathRules(texts).filter((rule) => rule.from === from));

  compiled.set(key, found);
  return found;
}

async function compile(rules: PathRule[]): Promise<DeniedPaths> {
  const tests = await Promise.all(
    rules.map(async (rule) => {
      const glob = rule.glob.toLowerCase();
      return { rule, fits: await Promise.all([matcher(glob), matcher(`${glob}/**`)]) };
    }),
  );

  return {
    rules,
    hidesSome: rules.some(({ scope }) => scope === 'read'),
    ruleAgainst(access, path) {
      // No glob matches across a line break.
      const name = path.toLowerCase().replace(/[\n\r\u2028\u2029]/g, ' ');
      return tests.find(
        ({ rule, fits }) =>
          (access === 'edit' || rule.scope === 'read') && fits.some((test) => test(name)),
      )?.rule;
    },
  };
}

/** The start of a glob that has no wildcard, and the rest. */
export function splitGlob(glob: string): [literal: string[], rest: string[]] {
  const parts = glob.split('/');
  const at = parts.findIndex((part) => /[*?[{\\]/.test(part));
  return at === -1 ? [parts, []] : [parts.slice(0, at), parts.slice(at)];
}

/**
 * The same rules, and for each that reaches into the checkout from the home folder or from `/`,
 * one that starts at its root. Those hold in every worktree, on any machine.
 */
export function withRootedPaths(texts: readonly string[], root: string, home = '/'): string[] {
  const rooted = pathRules(texts).flatMap(({ scope, from, glob }) => {
    if (from === 'repository') return [];

    const [literal, rest] = splitGlob(glob);
    const start = join(from === 'home' ? home : '/', ...literal);
    const starts = [start, ...(existsSync(start) ? [realpathSync.native(start)] : [])];

    return starts
      .flatMap((path) => below([...namesIn(path), ...rest], namesIn(root)))
      .map((inside) => `${scope === 'read' ? 'Read' : 'Edit'}(/${inside})`);
  });
  return [...new Set([...texts, ...rooted])];
}

const namesIn = (path: string) => path.split('/').filter(Boolean);

/** What is left of a glob once it has matched these folders, in each way that it can. */
function below(glob: string[], folders: string[]): string[] {
  const [part, ...rest] = glob;
  const [folder, ...deeper] = folders;
  if (part === undefined) return ['**'];
  if (folder === undefined) return [glob.join('/')];

  if (part === '**') return [...below(rest, folders), ...below(glob, deeper)];
  return matches([part.toLowerCase()], [folder.toLowerCase()]) ? below(rest, deeper) : [];
}
