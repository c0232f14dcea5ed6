import type { AgentProgram } from '../../../machines/shared/agents.ts';
import type { MemberInput, TaskInput } from '../../tools/schemas.ts';
import type { Use } from './choice.ts';

/** The tool calls and inputs that scenarios of every kind are written with. */

/**
 * A call of any tool.
 *
 * @example
 * use('claim_task', { task_id: 'a' })
 */
export function use(name: string, input: Use['input'] = {}): Use {
  return { name, input };
}

/**
 * A task, as `create_tasks` takes it.
 *
 * @example
 * task('b', { blocked_by: ['a'] })
 */
export function task(id: string, terms: Partial<TaskInput> = {}): TaskInput {
  return { id, subject: `Task ${id}`, description: `Do ${id}.`, ...terms };
}

/**
 * A teammate, as `propose_team` takes it.
 *
 * @example
 * teammate('bob', { role: 'reviewer', read_only: true })
 */
export function teammate(name: string, terms: Partial<MemberInput> = {}): MemberInput {
  return { name, role: 'developer', ...terms };
}

/**
 * A command. The user's rules deny `rm` and ask about `curl`, and `make` finds no sandbox.
 *
 * @example
 * ann.calls(bash('curl'))
 */
export function bash(command: string): Use {
  return use('bash', { command });
}

/** The settings' programs: `agent:metered` calls through the meter, and `agent:signed-in` does not. */
export const PROGRAMS: Record<string, AgentProgram> = {
  metered: { command: 'agent', args: [], env: {}, providers: ['anthropic'] },
  'signed-in': { command: 'agent', args: [], env: {}, providers: ['anthropic'], signIn: ['file'] },
};

export function proposeTeam(members: MemberInput[]): Use {
  return use('propose_team', { members, rationale: 'Speed.' });
}

export function spawnTeammate(approval: string, name: string, task?: string): Use {
  return use('spawn_teammate', { approval_id: approval, name, prompt: 'Work.', task_id: task });
}

export const READ = use('read_file', { path: 'file' });
export const WRITE = use('write_file', { path: 'file', content: '' });
export const COMPLETE = use('complete_task', { result: 'Done.' });
export const FAIL = use('fail_task', { reason: 'Cannot.' });
export const SUBMIT_PLAN = use('submit_plan', { plan: 'A plan.' });
export const SUBAGENT = use('subagent', { prompt: 'Look.' });

export function review(goalIsMet: boolean): Use {
  return use('submit_review', {
    result: 'Read.',
    findings: [],
    goal_is_met: goalIsMet,
    special_cases_tests: false,
  });
}
