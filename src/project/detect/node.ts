import * as z from 'zod';
import { readJson, readText } from '../reading.ts';
import {
  type Place,
  pathIn,
  type Suggestion,
  type Suggestions,
  suggest,
  upwards,
} from './place.ts';

/** Each installs what the lockfile says and leaves it unchanged. */
const MANAGERS = [
  { name: 'pnpm', lockfile: 'pnpm-lock.yaml', setup: 'pnpm install --frozen-lockfile' },
  { name: 'yarn', lockfile: 'yarn.lock', setup: 'yarn install --frozen-lockfile' },
  { name: 'bun', lockfile: 'bun.lock', setup: 'bun install --frozen-lockfile' },
  { name: 'bun', lockfile: 'bun.lockb', setup: 'bun install --frozen-lockfile' },
  { name: 'npm', lockfile: 'package-lock.json', setup: 'npm ci' },
  { name: 'npm', lockfile: 'npm-shrinkwrap.json', setup: 'npm ci' },
];

const table = z.record(z.string(), z.unknown()).optional().catch(undefined);

const manifestSchema = z.object({
  packageManager: z.string().optional(),
  scripts: z.object({ test: z.string().optional() }).optional(),
  workspaces: z
    .union([z.array(z.string()), z.object({ packages: z.array(z.string()) })])
    .optional()
    .catch(undefined),
  dependencies: table,
  devDependencies: table,
  optionalDependencies: table,
});

type Manifest = z.infer<typeof manifestSchema>;

async function manifestAt(place: Place): Promise<Manifest | undefined> {
  if (!place.names.has('package.json')) return undefined;
  return readJson(place.files, pathIn(place, 'package.json'), manifestSchema);
}

/** A member of a workspace is installed from the workspace's root. */
async function installRootOf(place: Place): Promise<Place> {
  if (MANAGERS.some(({ lockfile }) => place.names.has(lockfile))) return place;

  for (const above of upwards(place).slice(1)) {
    const { default: picomatch } = await import('picomatch');
    const members = await membersOf(above);
    const included = members.filter((glob) => !glob.startsWith('!'));
    const ignore = members.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
    const globs = (some: string[]) => some.map((glob) => pathIn(above, glob).replace(/\/$/, ''));

    if (included.length > 0 && picomatch(globs(included), { ignore: globs(ignore) })(place.folder))
      return above;
  }
  return place;
}

async function membersOf(place: Place): Promise<string[]> {
  if (place.names.has('pnpm-workspace.yaml')) {
    const { parseDocument } = await import('yaml');
    const text = (await readText(place.files, pathIn(place, 'pnpm-workspace.yaml'))) ?? '';
    return (
      z.object({ packages: z.array(z.string()) }).safeParse(parseDocument(text).toJS()).data
        ?.packages ?? []
    );
  }

  const { workspaces = [] } = (await manifestAt(place)) ?? {};
  return Array.isArray(workspaces) ? workspaces : workspaces.packages;
}

async function installAt(
  root: Place,
  manifest: Manifest,
): Promise<{ manager: string; setup?: Suggestion }> {
  const [, declared, major] = manifest.packageManager?.match(/^(npm|pnpm|yarn|bun)@(\d+)/) ?? [];
  // Whoever lacks the project's own manager has been using npm.
  const wanted = declared ?? (root.names.has('pnpm-workspace.yaml') ? 'pnpm' : undefined);
  const chosen = wanted && root.has(wanted) ? wanted : undefined;
  const locked = MANAGERS.find(
    ({ name, lockfile }) => root.names.has(lockfile) && name === (chosen ?? name) && root.has(name),
  );
  const manager = locked?.name ?? chosen ?? 'npm';

  if (locked) {
    const isBerry = manager === 'yarn' && (Number(major) > 1 || root.names.has('.yarnrc.yml'));
    return {
      manager,
      setup: suggest(root, locked.lockfile, isBerry ? 'yarn install --immutable' : locked.setup),
    };
  }

  const { dependencies, devDependencies, optionalDependencies } = manifest;
  const count = Object.keys({
    ...dependencies,
    ...devDependencies,
    ...optionalDependencies,
  }).length;
  if (count === 0 && (await membersOf(root)).length === 0) return { manager };

  const install = manager === 'npm' ? 'npm install --no-package-lock' : `${manager} install`;
  return { manager, setup: suggest(root, 'package.json', install) };
}

/** What runs the tests of every member, for a workspace whose root has no script of its own. */
function membersTests(manager: string, setup: Suggestion | undefined): string {
  if (manager === 'pnpm') return 'pnpm --recursive --no-bail --if-present run test';
  if (setup?.command.includes('--immutable')) return 'yarn workspaces foreach --all run test';

  // Yarn 1 fails on a member with no such script.
  return manager === 'bun' ? "bun run --filter '*' test" : 'npm test --workspaces --if-present';
}

export async function detectNode(place: Place): Promise<Suggestions> {
  const manifest = await manifestAt(place);
  if (!manifest) return {};

  const root = await installRootOf(place);
  const { manager, setup } = await installAt(root, (await manifestAt(root)) ?? manifest);

  const script = manifest.scripts?.test;
  const hasScript = script && !script.includes('no test specified');
  const ofMembers = (await membersOf(place)).length > 0 ? membersTests(manager, setup) : undefined;
  // `bun test` is Bun's own runner, not the script.
  const command = hasScript ? `${manager}${manager === 'bun' ? ' run' : ''} test` : ofMembers;

  return { setup, check: command ? suggest(place, 'package.json', command) : undefined };
}
