import { execFileSync, spawnSync } from 'node:child_process';
import { delimiter } from 'node:path';
import { needs } from '../support/needs.ts';
import { stage } from '../support/team.ts';

/** Where toolchains and certificates are, and which sandbox. Nothing else of the developer's environment is used. */
const OF_THE_MACHINE =
  /^(PATH|HOME|PARTITUR_TEST_SANDBOX|(PYENV_ROOT|RUSTUP_HOME|JAVA_HOME)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|PIP_CERT)$/;

export function needsPrograms(...programs) {
  const has = (program) => spawnSync('sh', ['-c', `command -v ${program}`]).status === 0;
  const missing = programs.filter((program) => !has(program));

  return needs(
    `the project with ${programs.join(' and ')}`,
    missing.length === 0,
    `Install ${missing.join(' and ')}.`,
  );
}

/** A scratch project, and a plain shell in it as its developer has one. */
export async function project(script, files) {
  const team = await stage(script, files);
  const { env, repo } = team;
  Object.assign(
    env,
    Object.fromEntries(Object.entries(process.env).filter(([name]) => OF_THE_MACHINE.test(name))),
  );
  // `npm run` puts this project's own tools first, and they would stand in for the scratch one's.
  env.PATH = env.PATH.split(delimiter)
    .filter((folder) => !folder.includes('node_modules/.bin'))
    .join(delimiter);

  const shell = (command) =>
    execFileSync('bash', ['-ec', command], {
      cwd: repo.root,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  return { ...team, shell };
}
