import { cp, mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { NO_CLUSTER } from '../cluster/settings.ts';
import { packagePath } from '../package-root.ts';
import type { StartOptions } from '../run/options.ts';
import type { Parts } from '../run/parts.ts';
import type { Run } from '../run/run.ts';
import { startRun } from '../run/start.ts';
import { stateHome } from '../store/home.ts';
import { startScriptedModel } from '../testing/scripted-model/index.ts';
import { spawnGit } from '../workspace/git/run.ts';
import { DEMO_GOAL, DEMO_SETTINGS, demoScript } from './script.ts';

export interface DemoOptions extends Pick<StartOptions, 'env' | 'onEvent' | 'onWarning'> {
  /** How long the scripted model takes to answer, so that people can follow. */
  paceMs?: number;
}

async function createSampleRepository(home: string): Promise<string> {
  const demos = join(home, 'demos');
  await mkdir(demos, { recursive: true, mode: 0o700 });

  const root = await mkdtemp(join(demos, 'sample-'));
  await cp(packagePath('fixtures/demo/project'), root, { recursive: true });

  const identity = ['-c', 'user.name=Partitur', '-c', 'user.email=partitur@localhost'];
  await spawnGit(root, ['init', '--quiet', '--initial-branch=main']);
  await spawnGit(root, ['add', '--all']);
  await spawnGit(root, [...identity, 'commit', '--no-verify', '--no-gpg-sign', '-m', 'Start']);
  return root;
}

/** A whole run on a copy of the sample project. Only the model is scripted. */
export async function startDemo(
  { paceMs = 0, env = process.env, ...listeners }: DemoOptions,
  parts: Parts,
): Promise<Run> {
  const cwd = await createSampleRepository(stateHome(env));
  const model = await startScriptedModel(
    demoScript({ fixtures: packagePath('fixtures/demo'), paceMs }),
  );

  const options = { ...listeners, cwd, goal: DEMO_GOAL, config: DEMO_SETTINGS };
  const run = await startRun(
    { ...options, env: { ...env, ...NO_CLUSTER, ...model.env } },
    parts,
  ).catch(async (error) => {
    await model.close();
    throw error;
  });

  run.once('close', () => void model.close());
  return run;
}
