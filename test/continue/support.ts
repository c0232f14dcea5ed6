import { onTestFinished } from 'vitest';
import { continueRun } from '../../src/index.ts';
import { call, scriptedTeam } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';

/** Makes a task of each `do:ID` that the user says, and finds a new teammate for it or a catch-up. */
function leadOf(tasks) {
  return ({ news, last }) => {
    const proposal = last.find(({ name, failed }) => name === 'propose_team' && !failed);
    if (proposal) {
      const { approval_id } = JSON.parse(proposal.text);
      const [{ name }] = proposal.input.members as { name: string }[];
      return call('spawn_teammate', { approval_id, name, prompt: 'Work.' });
    }
    if (news.includes('your conversation starts over')) news = news.split('<mail').at(-1);

    const wishes = [...news.matchAll(/do:(\w+)/g)].map(([, id]) => {
      const { script: _, ...fields } = tasks[id];
      return { id, subject: `Task ${id}`, description: 'Do it.', ...fields };
    });
    const first = wishes[0]?.id ?? news.match(/Task (catch-up-\d+) is on the board/)?.[1];
    if (!first) return 'Summed up.';

    const members = [{ name: `for-${first}`, role: 'developer' }];
    return [
      ...(wishes.length > 0 ? [call('create_tasks', { tasks: wishes })] : []),
      call('propose_team', { members, rationale: 'One is enough.' }),
    ];
  };
}

export const SETTINGS = { team: 9, sandbox: 'off', budget: 1_000 };

export async function stageFollowUp(tasks, files?) {
  const teammates = scriptedTeam({ tasks });
  const lead = leadOf(tasks);
  const team = await stage((one) => (one.who === 'lead' ? lead(one) : teammates(one)), files);
  const heard = [];

  async function reopen(options = {}) {
    const onEvent = (event) => heard.push(event);
    const run = await continueRun({ cwd: team.repo.root, env: team.env, onEvent, ...options });
    onTestFinished(() => run.leave().catch(() => {}));
    return run;
  }

  return {
    ...team,
    reopen,
    first: (goal, config = {}, options = {}) =>
      team.run({ ...SETTINGS, ...config }, { goal, ...options }),
    goOn: async (options) => (await reopen(options)).ended,
    /** The events since the run was first continued. */
    heard: (type) => heard.filter((event) => event.type === type),
    show: ({ branch }, path) => team.repo.git('show', `${branch}:${path}`),
    /** The files in `partitur diff`. */
    changed: async () =>
      [...(await team.cli('diff').ended).stdout.matchAll(/^diff --git a\/(\S+)/gm)].map(
        ([, path]) => path,
      ),
  };
}
