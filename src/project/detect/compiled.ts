import { posix } from 'node:path';
import { readText } from '../reading.ts';
import { type Place, pathIn, quoted, type Suggestions, suggest, upwards } from './place.ts';

export async function detectCargo(place: Place): Promise<Suggestions> {
  if (!place.names.has('Cargo.toml')) return {};

  const manifest = (await readText(place.files, pathIn(place, 'Cargo.toml'))) ?? '';
  const members = /^\s*\[workspace[\].]/m.test(manifest) ? ' --workspace' : '';
  return {
    setup: suggest(place, 'Cargo.toml', 'cargo fetch'),
    check: suggest(place, 'Cargo.toml', `cargo test --no-fail-fast${members} --offline`),
  };
}

export async function detectGo(place: Place): Promise<Suggestions> {
  const source = ['go.work', 'go.mod'].find((name) => place.names.has(name));
  if (!source) return {};

  const vendored = place.names.has('vendor') ? await place.files.list(pathIn(place, 'vendor')) : [];
  // `./...` stops at the border of a module.
  const packages = source === 'go.work' ? `$(go list -m -f '{{.Path}}/...')` : './...';
  return {
    setup: vendored.includes('modules.txt') ? undefined : suggest(place, source, 'go mod download'),
    check: suggest(place, source, `go test ${packages}`),
  };
}

/** Both tools fetch a test framework's runner only when tests run, so set-up runs one that no project has. */
const NO_SUCH_TEST = 'partiturRunsNoTest';

async function reactorOf(module: Place): Promise<Place> {
  for (const above of upwards(module)
    .slice(1)
    .filter(({ names }) => names.has('pom.xml'))) {
    const pom = (await readText(above.files, pathIn(above, 'pom.xml'))) ?? '';
    const name = posix.relative(`/${above.folder}`, `/${module.folder}`);
    if (pom.includes(`<module>${name}</module>`)) return reactorOf(above);
  }
  return module;
}

async function withMaven(place: Place): Promise<Suggestions> {
  const root = await reactorOf(place);
  const only =
    root === place
      ? ''
      : ` -pl ${quoted(posix.relative(`/${root.folder}`, `/${place.folder}`))} -am`;
  const maven = `${root.names.has('mvnw') ? './mvnw' : 'mvn'} -B${only}`;
  const noTest = `-Dtest='*#${NO_SUCH_TEST}' -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false`;

  return {
    // It cleans up, so that no check runs another tree's classes.
    setup: suggest(
      root,
      'pom.xml',
      `${maven} -q test ${noTest} -Dmaven.test.failure.ignore && ${maven} -q clean`,
    ),
    check: suggest(root, 'pom.xml', `${maven} --offline --fail-at-end test`),
  };
}

function withGradle(place: Place, source: string): Suggestions {
  const root = upwards(place).find(({ names }) => names.has('gradlew'));
  const gradle = root
    ? `${posix.relative(`/${place.folder}`, `/${root.folder}`) || '.'}/gradlew`
    : 'gradle';
  const noTest = `${gradle} test --continue --tests ${NO_SUCH_TEST} >/dev/null 2>&1`;

  return {
    setup: suggest(place, source, `${gradle} testClasses && { ${noTest}; ${gradle} clean; }`),
    check: suggest(place, source, `${gradle} test --continue --offline`),
  };
}

export async function detectJava(place: Place): Promise<Suggestions> {
  if (place.names.has('pom.xml')) return withMaven(place);

  const source = [...place.names].find((name) => /^(build|settings)\.gradle(\.kts)?$/.test(name));
  return source ? withGradle(place, source) : {};
}

export async function detectMake(place: Place): Promise<Suggestions> {
  const source = ['GNUmakefile', 'makefile', 'Makefile'].find((name) => place.names.has(name));
  const text = source && (await readText(place.files, pathIn(place, source)));

  const hasTarget =
    source && /^(?:[^\s#:=]+ +)*test(?: +[^\s#:=]+)* *::?(?![:=])/m.test(text ?? '');
  return hasTarget ? { check: suggest(place, source, 'make --keep-going test') } : {};
}
