import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { isWithin } from '../store/disk.ts';
import { ifReadable } from './if-readable.ts';

/** They bound the cost of a long script, and of a folder of packages. */
const MOST_WORDS = 500;
const MOST_FOLDERS = 8;
const MOST_MOVED = 200;

/** A quoted name may have spaces. */
const WORDS = [/[^\s'"`<>|&;(),=]+/g, /(?<=")[^"\n]+(?=")|(?<=')[^'\n]+(?=')/g];

/**
 * Call this before a command, and its result afterwards, for the files that the command both names
 * and changes. That tells what an agent makes from what a build makes, whose files nobody names.
 * Commands may see `root` at `alias`.
 */
export function watchNamedFiles(command: string, root: string, alias: string): () => string[] {
  const words = [...new Set(WORDS.flatMap((pattern) => command.match(pattern) ?? []))]
    .map((word) => (word.startsWith(`${alias}/`) ? relative(alias, word) : word))
    .slice(0, MOST_WORDS);

  const before = named(words, root);
  const folders = new Set([...before.values()].filter((one) => one.isDirectory()).map(identityOf));

  return () =>
    [...named(words, root)].flatMap(([path, stats]) => {
      const earlier = before.get(path);
      if (stats.isFile()) return earlier && stampOf(earlier) === stampOf(stats) ? [] : path;

      const wasMoved = !earlier && folders.has(identityOf(stats));
      return wasMoved ? filesIn(path) : [];
    });
}

const identityOf = ({ ino, birthtimeMs }: Stats) => `${ino} ${birthtimeMs}`;
const stampOf = ({ ino, size, ctimeMs }: Stats) => `${ino} ${size} ${ctimeMs}`;

/** All that the words may stand for, as in `cd lib && touch a.js`, or `mv src/a.js lib`. */
function named(words: string[], root: string): Map<string, Stats> {
  const look = (folder: string, names: string[]) =>
    names.flatMap((name): [string, Stats][] => {
      const path = resolve(folder, name);
      const stats =
        isWithin(root, path) && ifReadable(() => lstatSync(path, { throwIfNoEntry: false }));
      return stats ? [[path, stats]] : [];
    });

  const names = [...new Set([...words, ...words.map((word) => basename(word))])];
  const folders = look(root, words).flatMap(([path, stats]) => (stats.isDirectory() ? path : []));
  const places = [...new Set([root, ...folders])].slice(0, MOST_FOLDERS);
  return new Map(places.flatMap((folder) => look(folder, names)));
}

function filesIn(folder: string): string[] {
  const names = ifReadable(() => readdirSync(folder, { recursive: true, encoding: 'utf8' })) ?? [];
  return names.slice(0, MOST_MOVED).map((name) => join(folder, name));
}
