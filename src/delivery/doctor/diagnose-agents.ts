import { findProgram } from '../../agents/installed.ts';
import { lackOfKey, obstaclesTo } from '../../agents/obstacles.ts';
import { cautionsOn } from '../../run/settings/agent-vetting.ts';
import type { Chosen } from '../../run/settings/resolve.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import type { Diagnosis } from './diagnosis.ts';

/** What a start would say of each agent program. None is run. */
export function diagnoseAgents(
  { settings, project, namedAgents }: Omit<Chosen, 'project'> & Partial<Chosen>,
  repository: Repository,
  { env, needsKeys }: { env: NodeJS.ProcessEnv; needsKeys: boolean },
): Promise<Diagnosis[]> {
  const hasPool = Boolean(env.PARTITUR_POOL?.trim());
  const circumstances = { settings, project, repository, hasPool };

  const diagnoses = Object.entries(settings.agents ?? {}).map(async ([name, program]) => {
    const say = (verdict: Diagnosis['verdict'], ...lines: string[]) => ({
      ...{ name: 'agent', verdict },
      detail: `agent:${name} ${lines.join('\n')}`,
    });

    const obstacles = await obstaclesTo(name, program, circumstances);
    const texts = [...obstacles, lackOfKey(program, env) ?? []].flat().map(({ text }) => text);
    if (texts.length > 0) {
      if (!namedAgents.includes(name)) return say('warning', 'is left out of runs.', ...texts);

      const verdict = needsKeys || obstacles.length > 0 ? 'failure' : 'warning';
      return say(verdict, 'cannot be a teammate here.', ...texts);
    }

    const found = `is ${findProgram(program.command)}`;
    return program.signIn
      ? say('warning', found, ...cautionsOn({ ...settings, agents: { [name]: program } }))
      : say('ok', `${found}, and its key is present`);
  });
  return Promise.all(diagnoses);
}
