import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';

/** Files that hold a runner's configuration beside what work must be free to change, such as dependencies. */

/** The file as it is now, with the user's part as it was. The same text if that part is unchanged. */
type PutBack = (original: string, current: string) => string;

const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'tap', 'c8', 'nyc'];

const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).optional() });

/** A package that leaves the workspace takes its tests with it. */
function withAllMembers(before: unknown, now: unknown): unknown {
  if (!Array.isArray(before)) return now;

  const members = Array.isArray(now) ? now : [];
  const isAdded = (member: unknown) => !before.includes(member) && !String(member).startsWith('!');
  const kept = [...before, ...members.filter(isAdded)];
  return isDeepStrictEqual(new Set(kept), new Set(members)) ? now : kept;
}

/** Nothing for a file that a package manager could not read either. */
export function parseManifest(text: string): z.output<typeof manifestSchema> | undefined {
  try {
    // The schema would reorder the keys.
    const value = JSON.parse(text.trimStart());
    return manifestSchema.safeParse(value).success ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A new script is free, unless it runs along with one of the user's. */
const manifest: PutBack = (original, current) => {
  const [before, now] = [parseManifest(original), parseManifest(current)];
  if (!before) return current;
  if (!now) return original;

  const isHook = (name: string) =>
    Object.hasOwn(before.scripts ?? {}, name.replace(/^(pre|post)/, ''));
  const added = Object.entries(now.scripts ?? {}).filter(([name]) => !isHook(name));
  const restored: Record<string, unknown> = {
    ...now,
    scripts: before.scripts ? { ...Object.fromEntries(added), ...before.scripts } : now.scripts,
    workspaces: withAllMembers(before.workspaces, now.workspaces),
    ...Object.fromEntries(RUNNER_KEYS.map((key) => [key, before[key]])),
  };

  const isSame = ['scripts', 'workspaces', ...RUNNER_KEYS].every((key) =>
    isDeepStrictEqual(restored[key], now[key]),
  );
  return isSame ? current : `${JSON.stringify(restored, null, current.match(/^[ \t]+/m)?.[0])}\n`;
};

const pytestSections: PutBack = (original, current) => {
  const sectionsOf = (text: string) => text.split(/^(?=\[)/m);
  const isPytests = (section: string) => /^\[\s*tool[.:]pytest\b/.test(section);
  const ownOf = (text: string) =>
    sectionsOf(text)
      .filter(isPytests)
      .map((section) => section.trim())
      .join('\n');

  if (ownOf(original) === ownOf(current)) return current;
  const others = sectionsOf(current).filter((section) => !isPytests(section));
  return `${others.join('')}\n${ownOf(original)}\n`;
};

/** Code cannot be taken apart, so it is the user's if it says anything of tests. */
const viteConfiguration: PutBack = (original, current) =>
  /\btest\s*:/.test(original + current) ? original : current;

const pnpmWorkspace: PutBack = (original, current) => {
  const membersOf = (text: string) =>
    [...text.matchAll(/^\s*- *['"]?([^'"\s]+)/gm)].map(([, name]) => name);
  const now = membersOf(current);
  return withAllMembers(membersOf(original), now) === now ? current : original;
};

const SHARED: [RegExp, PutBack][] = [
  [/^package\.json$/, manifest],
  [/^(pyproject\.toml|setup\.cfg)$/, pytestSections],
  [/^pnpm-workspace\.yaml$/, pnpmWorkspace],
  [/^vite\.config\.\w+$/, viteConfiguration],
];

export function putBackFor(path: string): PutBack | undefined {
  return SHARED.find(([name]) => name.test(posix.basename(path)))?.[1];
}
