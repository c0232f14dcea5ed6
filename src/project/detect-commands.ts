import * as z from 'zod';
import { UsageError } from '../errors.ts';
import type { ProjectFiles } from './files.ts';
import { readJson, readText } from './reading.ts';

export interface Commands {
  setup?: string;
  check?: string;
}

/** Each installs what the lockfile says and leaves it unchanged. */
const NODE_MANAGERS = [
  { name: 'pnpm', lockfile: 'pnpm-lock.yaml', setup: 'pnpm install --frozen-lockfile' },
  { name: 'yarn', lockfile: 'yarn.lock', setup: 'yarn install --frozen-lockfile' },
  { name: 'bun', lockfile: 'bun.lock', setup: 'bun install --frozen-lockfile' },
  { name: 'bun', lockfile: 'bun.lockb', setup: 'bun install --frozen-lockfile' },
  { name: 'npm', lockfile: 'package-lock.json', setup: 'npm ci' },
  { name: 'npm', lockfile: 'npm-shrinkwrap.json', setup: 'npm ci' },
];

const PYTEST_CONFIGS = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'requirements.txt'];

const manifestSchema = z.object({
  packageManager: z.string().optional(),
  scripts: z.object({ test: z.string().optional() }).optional(),
  dependencies: z.looseObject({}).optional(),
  devDependencies: z.looseObject({}).optional(),
});

/** Suggests commands from the lockfiles and manifests at the root. Nothing here authorises them. */
export async function detectCommands(files: ProjectFiles): Promise<Commands> {
  const names = new Set(await files.list('.'));
  const found = [
    await nodeCommands(files, names).catch(noSuggestion),
    names.has('Cargo.toml') ? { setup: 'cargo fetch', check: 'cargo test' } : {},
    names.has('go.mod') ? { setup: 'go mod download', check: 'go test ./...' } : {},
    await pythonCommands(files, names).catch(noSuggestion),
  ];

  const all = (kind: keyof Commands) =>
    found.flatMap((commands) => commands[kind] ?? []).join(' && ') || undefined;
  return { setup: all('setup'), check: all('check') };
}

/** A broken manifest may be the very thing that the run is to mend. */
function noSuggestion(error: unknown): Commands {
  if (error instanceof UsageError) return {};
  throw error;
}

async function nodeCommands(files: ProjectFiles, names: Set<string>): Promise<Commands> {
  const manifest = await readJson(files, 'package.json', manifestSchema);
  if (!manifest) return {};

  const [declared] = manifest.packageManager?.match(/^(npm|pnpm|yarn|bun)(?=@)/) ?? [];
  const locked = NODE_MANAGERS.find(
    ({ name, lockfile }) => names.has(lockfile) && name === (declared ?? name),
  );
  const manager = locked?.name ?? declared ?? 'npm';

  const { dependencies, devDependencies, scripts } = manifest;
  const needsInstall = Object.keys({ ...dependencies, ...devDependencies }).length > 0;
  const install = manager === 'npm' ? 'npm install --no-package-lock' : `${manager} install`;
  // `bun test` is Bun's own runner, not the script.
  const test = manager === 'bun' ? 'bun run test' : `${manager} test`;
  const hasTests = scripts?.test && !scripts.test.includes('no test specified');

  return {
    setup: locked?.setup ?? (needsInstall ? install : undefined),
    check: hasTests ? test : undefined,
  };
}

async function pythonCommands(files: ProjectFiles, names: Set<string>): Promise<Commands> {
  const configs = await Promise.all(PYTEST_CONFIGS.map((name) => readText(files, name)));
  const usesPytest =
    names.has('pytest.ini') ||
    names.has('conftest.py') ||
    configs.some((text) => text?.includes('pytest'));

  if (!names.has('uv.lock')) return usesPytest ? { check: 'python3 -m pytest' } : {};
  return { setup: 'uv sync --frozen', check: usesPytest ? 'uv run --no-sync pytest' : undefined };
}
