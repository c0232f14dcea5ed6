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
const TEST_FOLDERS = ['tests', 'test'];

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

async function runnerOf(place: Place, settings: string[]): Promise<string | undefined> {
  const { files, names, python } = place;
  const texts = await Promise.all(settings.map((name) => readText(files, pathIn(place, name))));
  const namesPytest =
    names.has('pytest.ini') ||
    names.has('conftest.py') ||
    texts.some((text) => text?.includes('pytest'));
  if (!namesPytest && names.has('manage.py')) return 'manage.py test';

  const folder = TEST_FOLDERS.find((name) => names.has(name));
  const inFolder = folder ? await files.list(pathIn(place, folder)) : [];
  const hasTests = [...names, ...inFolder].some((name) => /^test.*\.py$|_test\.py$/.test(name));

  // pytest also runs unittest's tests, and unittest would pass over pytest's without a word.
  const canHavePytest = !python || python.hasPytest;
  if (namesPytest || (hasTests && canHavePytest && !managerOf(place))) return PYTEST;
  if (!hasTests) return undefined;

  const top = inFolder.includes('__init__.py') ? ' -t .' : '';
  return `-m unittest discover${folder ? ` -s ${folder}${top}` : ''}`;
}

/** What has locked the project's dependencies, if the user has it. */
function managerOf(place: Place): 'uv' | 'poetry' | undefined {
  if (place.names.has('poetry.lock') && place.has('poetry')) return 'poetry';

  const isLocked = upwards(place).some(({ names }) => names.has('uv.lock'));
  return isLocked && place.names.has('pyproject.toml') && place.has('uv') ? 'uv' : undefined;
}

function withUv({ place, source, pyproject, runner }: PythonProject): Suggestions {
  const group = testGroupOf(pyproject?.['dependency-groups']);
  const extra = testGroupOf(pyproject?.project?.['optional-dependencies']);
  const flags = [
    ...(group && group !== 'dev' ? ['--group', quoted(group)] : []),
    ...(extra ? ['--extra', quoted(extra)] : []),
  ];
  const lockedAt = upwards(place).find(({ names }) => names.has('uv.lock')) ?? place;

  return {
    setup: {
      ...suggest(place, source, ['uv sync --frozen', ...flags].join(' ')),
      source: pathIn(lockedAt, 'uv.lock'),
    },
    check: runner ? suggest(place, source, `uv run --no-sync python ${runner}`) : undefined,
  };
}

function withPoetry({ place, source, pyproject, runner }: PythonProject): Suggestions {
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
      ['poetry install', ...flags].join(' '),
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
  const requirements = [...names].filter((name) => REQUIREMENTS.test(name));
  const settings = [...MANIFESTS, ...requirements, ...TEST_SETTINGS, 'manage.py'].filter((name) =>
    names.has(name),
  );
  const [source] = settings;
  if (!source) return {};

  const [pyproject, runner] = await Promise.all([readPyproject(place), runnerOf(place, settings)]);
  const project = { place, source, pyproject, requirements, runner };

  const manager = managerOf(place);
  if (manager === 'uv') return withUv(project);
  if (manager || (pyproject?.tool?.poetry && place.has('poetry'))) return withPoetry(project);
  return python ? inActiveEnvironment(project, python) : inNewEnvironment(project);
}
