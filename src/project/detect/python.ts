import { posix } from 'node:path';
import * as z from 'zod';
import { readText } from '../reading.ts';
import {
  type Place,
  type PythonEnvironment,
  pathIn,
  quoted,
  type Suggestions,
  suggest,
  upwards,
} from './place.ts';

const MANIFESTS = ['pyproject.toml', 'setup.py', 'setup.cfg'];
const TEST_SETTINGS = ['pytest.ini', 'conftest.py', 'tox.ini', 'noxfile.py'];
const REQUIREMENTS = /^((dev|tests?)[-_])?requirements([-_](dev|tests?|testing))?\.txt$/;
const PYTEST = '-m pytest';
const TEST_FILES = ['**/test*.py', '**/*_test.py'];

/** By convention, in order of preference. */
const TEST_GROUPS = ['test', 'tests', 'testing', 'dev'];

const groups = z.record(z.string(), z.unknown()).default({});
const pyprojectSchema = z.object({
  project: z.object({ 'optional-dependencies': groups }).optional(),
  'build-system': z.unknown().optional(),
  'dependency-groups': groups,
  tool: z.object({ poetry: z.object({ group: groups }).optional() }).optional(),
});

type Pyproject = z.infer<typeof pyprojectSchema>;

interface PythonProject {
  place: Place;
  /** The file that says most about it. */
  source: string;
  pyproject: Pyproject | undefined;
  requirements: string[];
  /** What follows `python` to run its tests. */
  runner: string | undefined;
  namesPytest: boolean;
}

async function readPyproject(place: Place): Promise<Pyproject | undefined> {
  if (!place.names.has('pyproject.toml')) return undefined;

  const { parse } = await import('smol-toml');
  try {
    return pyprojectSchema.parse(
      parse((await readText(place.files, pathIn(place, 'pyproject.toml'))) ?? ''),
    );
  } catch {
    return undefined;
  }
}

/** The one that has pytest, or else the one that is named for tests. */
function testGroupOf(table: Record<string, unknown> = {}): string | undefined {
  const names = [...TEST_GROUPS.filter((name) => name in table), ...Object.keys(table)];
  const withPytest = names.find((name) => JSON.stringify(table[name]).includes('pytest'));
  return withPytest ?? TEST_GROUPS.slice(0, -1).find((name) => name in table);
}

/** unittest passes over a test that it does not understand, so it is used only if it finds them all. */
async function unittestFor(place: Place, tests: string[]): Promise<string | undefined> {
  const [folder = '', ...others] = new Set(tests.map((path) => posix.dirname(path)));
  if (others.length > 0 || !tests.every((path) => posix.basename(path).startsWith('test')))
    return undefined;

  const [cases, functions, names] = await Promise.all([
    place.files.grep(place.folder, 'unittest|TestCase', TEST_FILES),
    place.files.grep(place.folder, '^(async )?def test|pytest', TEST_FILES),
    place.files.list(pathIn(place, folder)),
  ]);
  if (functions.length > 0 || !tests.every((path) => cases.includes(path))) return undefined;

  const isPackage = names.includes('__init__.py');
  if (isPackage && folder.includes('/')) return undefined;
  return `-m unittest discover -s ${quoted(folder)}${isPackage ? ' -t .' : ''}`;
}

async function runnerOf(
  place: Place,
  settings: string[],
): Promise<Pick<PythonProject, 'runner' | 'namesPytest'>> {
  const { files, names, python } = place;
  const texts = await Promise.all(settings.map((name) => readText(files, pathIn(place, name))));
  const namesPytest = texts.some((text) => text?.includes('pytest'));
  if (namesPytest || names.has('pytest.ini') || names.has('conftest.py'))
    return { runner: PYTEST, namesPytest };
  if (names.has('manage.py')) return { runner: 'manage.py test', namesPytest };

  const tests = await place.files.grep(place.folder, '^[[:space:]]*(async )?def test', TEST_FILES);
  if (tests.length === 0) return { runner: undefined, namesPytest };

  const hasPytest = python?.hasPytest && !managerOf(place);
  return { runner: (!hasPytest && (await unittestFor(place, tests))) || PYTEST, namesPytest };
}

/** A manager installs only what the project declares, and that may lack the runner. */
function withRunner(
  { runner, namesPytest }: PythonProject,
  install: string[],
  addPytest: string,
): string {
  return [install.join(' '), ...(runner === PYTEST && !namesPytest ? [addPytest] : [])].join(
    ' && ',
  );
}

/** What has locked the project's dependencies, if the user has it. */
function managerOf(place: Place): 'uv' | 'poetry' | undefined {
  if (place.names.has('poetry.lock') && place.has('poetry')) return 'poetry';

  const isLocked = upwards(place).some(({ names }) => names.has('uv.lock'));
  return isLocked && place.names.has('pyproject.toml') && place.has('uv') ? 'uv' : undefined;
}

function withUv(project: PythonProject): Suggestions {
  const { place, source, pyproject, runner } = project;
  const group = testGroupOf(pyproject?.['dependency-groups']);
  const extra = testGroupOf(pyproject?.project?.['optional-dependencies']);
  const flags = [
    ...(group && group !== 'dev' ? ['--group', quoted(group)] : []),
    ...(extra ? ['--extra', quoted(extra)] : []),
  ];
  const lockedAt = upwards(place).find(({ names }) => names.has('uv.lock')) ?? place;

  return {
    setup: {
      ...suggest(
        place,
        source,
        withRunner(
          project,
          ['uv sync --frozen', ...flags],
          'uv run --no-sync uv pip install pytest',
        ),
      ),
      source: pathIn(lockedAt, 'uv.lock'),
    },
    check: runner ? suggest(place, source, `uv run --no-sync python ${runner}`) : undefined,
  };
}

function withPoetry(project: PythonProject): Suggestions {
  const { place, source, pyproject, runner } = project;
  const groups = pyproject?.tool?.poetry?.group;
  const group = testGroupOf(groups);
  const isOptional =
    group && z.object({ optional: z.literal(true) }).safeParse(groups?.[group]).success;
  const extra = testGroupOf(pyproject?.project?.['optional-dependencies']);
  const flags = [
    ...(isOptional ? ['--with', quoted(group)] : []),
    ...(extra ? ['--extras', quoted(extra)] : []),
  ];

  return {
    setup: suggest(
      place,
      place.names.has('poetry.lock') ? 'poetry.lock' : source,
      withRunner(project, ['poetry install', ...flags], 'poetry run pip install pytest'),
    ),
    check: runner ? suggest(place, source, `poetry run python ${runner}`) : undefined,
  };
}

/** What pip installs for the tests, as far as the project declares it. */
function declaredBy({ place, pyproject, requirements, runner }: PythonProject): string[] {
  const isPackage = place.names.has('setup.py') || pyproject?.['build-system'] !== undefined;
  const extra = testGroupOf(pyproject?.project?.['optional-dependencies']);
  // setup.py cannot be read without running it. pip only warns of an extra that is not there.
  const extras = extra ?? (pyproject?.project ? undefined : TEST_GROUPS.slice(0, -1).join(','));

  return [
    ...(isPackage ? [`-e ${quoted(extras ? `.[${extras}]` : '.')}`] : []),
    ...requirements.map((name) => `-r ${name}`),
    ...(runner === PYTEST ? ['pytest'] : []),
  ];
}

function installSteps(installer: string, project: PythonProject): string[] {
  const group = testGroupOf(project.pyproject?.['dependency-groups']);
  const wanted = [...declaredBy(project), ...(group ? [`--group ${quoted(group)}`] : [])];

  return [
    ...(group && installer !== 'uv pip' ? [`${installer} install 'pip>=25.1'`] : []),
    ...(wanted.length > 0 ? [`${installer} install ${wanted.join(' ')}`] : []),
  ];
}

/** An environment that can run the tests has what they need, so set-up only brings it up to date. */
function inActiveEnvironment(project: PythonProject, python: PythonEnvironment): Suggestions {
  const { place, source, runner } = project;
  const { installer, hasPytest, projects } = python;
  const isReady = hasPytest || runner !== PYTEST;
  if (!installer && !isReady) return inNewEnvironment(project);

  const updates = [
    // Installed again, so that what it builds and generates is the worktree's.
    ...(projects.includes(place.folder) ? ['-e .'] : []),
    ...(place.names.has('requirements.txt') ? ['-r requirements.txt'] : []),
  ];
  const update = updates.length > 0 ? [`${installer} install ${updates.join(' ')}`] : [];
  const steps = !installer ? [] : isReady ? update : installSteps(installer, project);

  return {
    setup: steps.length > 0 ? suggest(place, source, steps.join(' && ')) : undefined,
    check: runner ? suggest(place, source, `python ${runner}`) : undefined,
  };
}

function inNewEnvironment(project: PythonProject): Suggestions {
  const { place, source, runner } = project;
  if (!runner) return {};

  const steps = ['python3 -m venv .venv', ...installSteps('.venv/bin/python -m pip', project)];
  return {
    setup: suggest(place, source, steps.join(' && ')),
    check: suggest(place, source, `. .venv/bin/activate && python ${runner}`),
  };
}

export async function detectPython(place: Place): Promise<Suggestions> {
  const { names, python } = place;
  const inFolder = names.has('requirements')
    ? await place.files.list(pathIn(place, 'requirements'))
    : [];
  const requirements = [
    ...[...names].filter((name) => REQUIREMENTS.test(name)),
    ...inFolder
      .filter((name) => /^(base|common|tests?|testing)\.txt$/.test(name))
      .map((name) => `requirements/${name}`),
  ];
  const settings = [...MANIFESTS, ...requirements, ...TEST_SETTINGS, 'manage.py'].filter(
    (name) => names.has(name) || requirements.includes(name),
  );
  const [source] = settings;
  if (!source) return {};

  const [pyproject, running] = await Promise.all([readPyproject(place), runnerOf(place, settings)]);
  const project = { place, source, pyproject, requirements, ...running };

  const manager = managerOf(place);
  if (manager === 'uv') return withUv(project);
  if (manager || (pyproject?.tool?.poetry && place.has('poetry'))) return withPoetry(project);
  return python ? inActiveEnvironment(project, python) : inNewEnvironment(project);
}
