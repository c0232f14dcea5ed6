import { join } from 'node:path';
import { expect, test } from 'vitest';
import { detectCommands } from '../../src/project/detect/index.ts';
import { findRepository } from '../../src/workspace/git/repository.ts';
import { filesAt } from '../../src/workspace/project-files.ts';
import { createRepo } from '../support/repo.ts';

const json = (fields) => JSON.stringify({ scripts: { test: 'vitest' }, ...fields });
const node = (fields, ...others) => ({
  'package.json': json(fields),
  ...Object.fromEntries(others.map((name) => [name, ''])),
});

async function detect(files, folder = '.', { lacks = [], python } = {}) {
  const has = (program) => !lacks.includes(program);
  const repository = await findRepository(join(createRepo(files).root, folder));
  const { setup, check } = await detectCommands(
    filesAt(repository, repository.head),
    repository.folder,
    { has, python },
  );
  return [setup?.command, check?.command];
}

const PYTEST =
  '[project]\nname = "a"\n[build-system]\n[project.optional-dependencies]\nqa = ["pytest"]';
const CASE = 'class A(unittest.TestCase):\n    def test_a(self): pass';
const ADDS_PYTEST = 'uv sync --frozen && uv run --no-sync uv pip install pytest';
const GROUPS = '[dependency-groups]\ndev = ["ruff"]\ntests = ["pytest"]';
const NEW_VENV = 'python3 -m venv .venv && .venv/bin/python -m pip install';
const IN_VENV = '. .venv/bin/activate && python';

test.each([
  [{}, undefined, undefined],
  [node({}), undefined, 'npm test'],
  [{ 'package.json': `\uFEFF${json({})}\r\n` }, undefined, 'npm test'],
  [node({ dependencies: { a: '1' } }), 'npm install --no-package-lock', 'npm test'],
  [node({}, 'package-lock.json'), 'npm ci', 'npm test'],
  [node({}, 'pnpm-lock.yaml'), 'pnpm install --frozen-lockfile', 'pnpm test'],
  [node({}, 'yarn.lock'), 'yarn install --frozen-lockfile', 'yarn test'],
  [node({}, 'yarn.lock', '.yarnrc.yml'), 'yarn install --immutable', 'yarn test'],
  [node({ packageManager: 'yarn@4.4.1' }, 'yarn.lock'), 'yarn install --immutable', 'yarn test'],
  [node({}, 'bun.lock'), 'bun install --frozen-lockfile', 'bun run test'],
  [node({ packageManager: 'npm@11' }, 'yarn.lock', 'package-lock.json'), 'npm ci', 'npm test'],
  [node({ scripts: { test: 'echo "Error: no test specified"' } }), undefined, undefined],
  [
    node({ scripts: {}, workspaces: ['a'] }, 'package-lock.json'),
    'npm ci',
    'npm test --workspaces --if-present',
  ],
  [{ 'package.json': '{', 'Cargo.toml': '' }, 'cargo fetch', 'cargo test --no-fail-fast --offline'],
  [
    { 'Cargo.toml': '[workspace]\r\n' },
    'cargo fetch',
    'cargo test --no-fail-fast --workspace --offline',
  ],
  [{ ...node({}), 'go.mod': '' }, 'go mod download', 'npm test && go test ./...'],
  [{ 'go.work': '' }, 'go mod download', "go test $(go list -m -f '{{.Path}}/...')"],
  [
    { 'uv.lock': '', 'pyproject.toml': GROUPS },
    'uv sync --frozen --group tests',
    'uv run --no-sync python -m pytest',
  ],
  [
    { 'uv.lock': '', 'pyproject.toml': PYTEST },
    'uv sync --frozen --extra qa',
    'uv run --no-sync python -m pytest',
  ],
  [
    { 'uv.lock': '', 'pyproject.toml': '', 'tests/test_a.py': CASE },
    'uv sync --frozen',
    'uv run --no-sync python -m unittest discover -s tests',
  ],
  [
    { 'poetry.lock': '', 'pyproject.toml': '# pytest' },
    'poetry install',
    'poetry run python -m pytest',
  ],
  [{ 'pyproject.toml': PYTEST }, `${NEW_VENV} -e '.[qa]' pytest`, `${IN_VENV} -m pytest`],
  [
    { 'requirements.txt': 'django', 'manage.py': '' },
    `${NEW_VENV} -r requirements.txt`,
    `${IN_VENV} manage.py test`,
  ],
  ...[
    { 'tests/test_a.py': 'def test_a(): pass' },
    { 'tests/test_a.py': CASE, 'tests/unit/test_b.py': CASE },
  ].map((tests) => [
    { 'uv.lock': '', 'pyproject.toml': '', ...tests },
    ADDS_PYTEST,
    'uv run --no-sync python -m pytest',
  ]),
  [
    { 'requirements/test.txt': 'mock', 'app/tests/a_test.py': CASE },
    `${NEW_VENV} -r requirements/test.txt pytest`,
    `${IN_VENV} -m pytest`,
  ],
  [{ 'go.mod': '', 'vendor/modules.txt': '' }, undefined, 'go test ./...'],
  [
    node({ scripts: {}, workspaces: ['a'] }, 'yarn.lock', '.yarnrc.yml'),
    'yarn install --immutable',
    'yarn workspaces foreach --all run test',
  ],
  [{ 'requirements.txt': 'mkdocs' }, undefined, undefined],
  [
    { 'pom.xml': '', mvnw: '' },
    expect.stringMatching(/^\.\/mvnw .* clean$/),
    './mvnw -B --offline --fail-at-end test',
  ],
  [
    { 'build.gradle.kts': '' },
    expect.stringMatching(/^gradle testClasses/),
    'gradle test --continue --offline',
  ],
  [{ Makefile: 'all:\r\nlint test: all\r\n' }, undefined, 'make --keep-going test'],
  [{ Makefile: 'test := 1\n.PHONY: test\nunit-test:\n' }, undefined, undefined],
  [{ Makefile: 'test:\n', 'go.mod': '' }, 'go mod download', 'go test ./...'],
])('%j suggests %s and %s', async (files, setup, check) => {
  expect(await detect(files)).toEqual([setup, check]);
});

test.each([
  [
    'api/src',
    { 'api/go.mod': '', 'api/src/a.go': '' },
    'cd api && go mod download',
    'cd api && go test ./...',
  ],
  [
    "it's $(here)",
    { "it's $(here)/package.json": json({}) },
    undefined,
    `cd 'it'\\''s $(here)' && npm test`,
  ],
  [
    'docs',
    { ...node({}), 'docs/package.json': '{"dependencies": {"a": "1"}}' },
    undefined,
    'npm test',
  ],
  [
    'apps/web',
    {
      ...node({}, 'pnpm-lock.yaml'),
      'pnpm-workspace.yaml': 'packages: [apps/*]',
      'apps/web/package.json': json({}),
    },
    'pnpm install --frozen-lockfile',
    'cd apps/web && pnpm test',
  ],
  [
    'example',
    {
      ...node({ workspaces: ['apps/*'] }, 'package-lock.json'),
      'example/package.json': json({ dependencies: { a: '1' } }),
    },
    'cd example && npm install --no-package-lock',
    'cd example && npm test',
  ],
  [
    'core',
    { 'pom.xml': '<module>core</module>', 'core/pom.xml': '' },
    expect.stringMatching(/^mvn -B -pl core -am /),
    'mvn -B -pl core -am --offline --fail-at-end test',
  ],
  [
    'app',
    { gradlew: '', 'app/build.gradle': '' },
    expect.anything(),
    'cd app && ../gradlew test --continue --offline',
  ],
  [
    'a[1]',
    { 'a[1]/setup.cfg': '', 'a[1]/test_a.py': CASE },
    "cd 'a[1]' && python3 -m venv .venv",
    `cd 'a[1]' && ${IN_VENV} -m unittest discover -s .`,
  ],
])('from the folder %s, the nearest project counts', async (folder, files, setup, check) => {
  expect(await detect(files, folder)).toEqual([setup, check]);
});

test.each([
  [
    ['pnpm'],
    node({ dependencies: { a: '1' } }, 'pnpm-lock.yaml'),
    'npm install --no-package-lock',
    'npm test',
  ],
  [
    ['uv'],
    { 'uv.lock': '', 'pyproject.toml': PYTEST },
    `${NEW_VENV} -e '.[qa]' pytest`,
    `${IN_VENV} -m pytest`,
  ],
  [['go'], { ...node({}), 'go.mod': '' }, undefined, 'npm test'],
  [['go'], { 'go.mod': '' }, 'go mod download', 'go test ./...'],
])(
  'a user who lacks %s gets what they can have run, and never no check',
  async (lacks, files, setup, check) => {
    expect(await detect(files, '.', { lacks })).toEqual([setup, check]);
  },
);

test.each([
  [
    { installer: 'python -m pip', hasPytest: true, projects: ['.'] },
    'python -m pip install -e .',
    'python -m pytest',
  ],
  [{ installer: undefined, hasPytest: true, projects: ['.'] }, undefined, 'python -m pytest'],
  [
    { installer: 'uv pip', hasPytest: false, projects: [] },
    undefined,
    'python -m unittest discover -s tests',
  ],
])("the user's active environment %j is used as it is", async (python, setup, check) => {
  const files = { 'setup.py': '', 'tests/test_a.py': CASE };

  expect(await detect(files, '.', { python })).toEqual([setup, check]);
});

test.each([
  ['python -m pip', "python -m pip install -e '.[qa]' pytest", 'python -m pytest'],
  [undefined, `${NEW_VENV} -e '.[qa]' pytest`, `${IN_VENV} -m pytest`],
])(
  'an active environment that lacks pytest, with the installer %s, gets what the project declares',
  async (installer, setup, check) => {
    const python = { installer, hasPytest: false, projects: [] };

    expect(await detect({ 'pyproject.toml': PYTEST }, '.', { python })).toEqual([setup, check]);
  },
);
