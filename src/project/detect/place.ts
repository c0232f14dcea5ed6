import { posix } from 'node:path';
import { shellQuoted } from '../../../machines/shared/text.ts';
import type { CommitFiles } from '../files.ts';

/** A command, the folder that it runs in, and the file that suggests it. */
export interface Suggestion {
  command: string;
  folder: string;
  source: string;
}

export interface Suggestions {
  setup?: Suggestion;
  check?: Suggestion;
}

/** The user's active Python environment, where commands can use it. */
export interface PythonEnvironment {
  /** What installs into it, if anything can. */
  installer: string | undefined;
  hasPytest: boolean;
  /** The folders of this repository that are installed in it. */
  projects: string[];
}

/** What the user has to run commands with. */
export interface Machine {
  has(program: string): boolean;
  python?: PythonEnvironment | undefined;
}

/** A folder of the repository, as a detector looks at it. */
export interface Place extends Machine {
  files: CommitFiles;
  /** From the root, which is `.`. */
  folder: string;
  names: Set<string>;
  parent: Place | undefined;
}

export function pathIn({ folder }: Place, name: string): string {
  return posix.join(folder, name);
}

/** The place itself, and then each folder above it. */
export function upwards(place: Place): Place[] {
  return [place, ...(place.parent ? upwards(place.parent) : [])];
}

export function suggest(place: Place, source: string, command: string): Suggestion {
  return { command, folder: place.folder, source: pathIn(place, source) };
}

export function quoted(word: string): string {
  return /^\w[\w./@+-]*$|^\.[\w./-]*$/.test(word) ? word : shellQuoted(word);
}
