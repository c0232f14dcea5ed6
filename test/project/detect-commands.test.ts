import { expect, test } from 'vitest';
import { detectCommands } from '../../src/project/detect-commands.ts';
import { filesOnDisk } from '../../src/project/files.ts';
import { scratch } from '../store/support.ts';

const node = (fields, ...lockfiles) => ({
  'package.json': JSON.stringify({ scripts: { test: 'vitest' }, ...fields }),
  ...Object.fromEntries(lockfiles.map((name) => [name, ''])),
});

test.each([
  [{}, undefined, undefined],
  [node({}), undefined, 'npm test'],
  [node({ dependencies: { a: '1' } }), 'npm install --no-package-lock', 'npm test'],
  [node({}, 'package-lock.json'), 'npm ci', 'npm test'],
  [node({}, 'pnpm-lock.yaml'), 'pnpm install --frozen-lockfile', 'pnpm test'],
  [node({}, 'yarn.lock'), 'yarn install --frozen-lockfile', 'yarn test'],
  [node({}, 'bun.lock'), 'bun install --frozen-lockfile', 'bun run test'],
  [node({ packageManager: 'npm@11' }, 'yarn.lock', 'package-lock.json'), 'npm ci', 'npm test'],
  [node({ scripts: { test: 'echo "Error: no test specified"' } }), undefined, undefined],
  [{ 'package.json': '{', 'Cargo.toml': '' }, 'cargo fetch', 'cargo test'],
  [{ ...node({}), 'go.mod': '' }, 'go mod download', 'npm test && go test ./...'],
  [{ 'uv.lock': '', 'pyproject.toml': 'pytest' }, 'uv sync --frozen', 'uv run --no-sync pytest'],
  [{ 'pytest.ini': '' }, undefined, 'python3 -m pytest'],
])('%j suggests %s and %s', async (files, setup, check) => {
  expect(await detectCommands(filesOnDisk(scratch(files)))).toEqual({ setup, check });
});
