import { posix } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';
import type { CommitFiles } from '../files.ts';
import { detectCargo, detectGo, detectJava, detectMake } from './compiled.ts';
import { detectNode } from './node.ts';
import {
  type Machine,
  type Place,
  quoted,
  type Suggestion,
  type Suggestions,
  upwards,
} from './place.ts';
import { detectPython } from './python.ts';

/** A command that runs from the repository's root, and the files that suggest it. */
export interface Detected {
  command: string;
  source: string;
}

export interface Detection {
  setup?: Detected;
  check?: Detected;
}

const LANGUAGES = [
  [detectNode, ['node', 'bun']],
  [detectPython, ['python3', 'uv']],
  [detectCargo, ['cargo']],
  [detectGo, ['go']],
  [detectJava, ['java', 'mvn', 'gradle']],
] as const;

/**
 * The commands of the project where the user stands: the nearest folder, going up, whose lockfiles
 * and manifests say how to test it. Nothing here authorises them.
 */
export async function detectCommands(
  files: CommitFiles,
  folder: string,
  machine: Machine,
): Promise<Detection> {
  const start = await placeAt({ ...machine, files }, folder);
  let nearest: Detection = {};

  for (const place of upwards(start)) {
    const all = await Promise.all(
      LANGUAGES.map(async ([detect, program]) => ({ ...(await tolerant(detect, place)), program })),
    );
    // A user with no toolchain for one part of a project does not test that part either.
    const usable = all.filter(({ program }) => program.some((name) => machine.has(name)));
    const found: Suggestions[] = usable.some(({ check }) => check) ? usable : all;
    // A Makefile's target often lints and installs too, so a language's own runner comes first.
    if (!found.some(({ check }) => check)) found.push(await tolerant(detectMake, place));

    const setup = joined(found.flatMap(({ setup }) => setup ?? []));
    const check = joined(found.flatMap(({ check }) => check ?? []));
    if (check) return { setup, check };
    if (setup && !nearest.setup) nearest = { setup };
  }
  return nearest;
}

async function placeAt(
  shared: Omit<Place, 'folder' | 'names' | 'parent'>,
  folder: string,
): Promise<Place> {
  const [names, parent] = await Promise.all([
    shared.files.list(folder),
    folder === '.' ? undefined : placeAt(shared, posix.dirname(folder)),
  ]);
  return { ...shared, folder, names: new Set(names), parent };
}

/** A broken manifest may be the very thing that the run is to mend. */
async function tolerant(
  detect: (place: Place) => Suggestions | Promise<Suggestions>,
  place: Place,
) {
  try {
    return await detect(place);
  } catch (error) {
    if (error instanceof UsageError) return {};
    throw error;
  }
}

function joined(suggestions: Suggestion[]): Detected | undefined {
  if (suggestions.length === 0) return undefined;

  let at = '.';
  const steps = suggestions.flatMap(({ command, folder }) => {
    const way = posix.relative(`/${at}`, `/${folder}`);
    at = folder;
    return way ? [`cd ${quoted(way.replace(/^-/, './-'))}`, command] : command;
  });
  return {
    command: steps.join(' && '),
    source: suggestions.map(({ source }) => source).join(', '),
  };
}
