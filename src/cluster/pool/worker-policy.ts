import { BlockedError } from '../../../machines/shared/errors.ts';
import { shellQuoted } from '../../../machines/shared/text.ts';
import { domainRules, isLoopback } from '../../policy/domains.ts';
import { judge } from '../../policy/judge.ts';
import { probeSandbox } from '../../workspace/sandbox/probe.ts';
import type { WorkspaceCall } from '../../workspace/workspace.ts';
import type { RunSpec } from './work-requests.ts';

/** What a worker's operator lets runs have beyond its sandbox. A run must also ask for it. */
export interface WorkerPolicy {
  /** With `off`, a run may have anything, since a command outside the sandbox could take it. */
  sandbox: 'auto' | 'off';
  /** `Host` and `Network` rules, and `Domain` rules for this machine's loopback. */
  allow: string[];
  env: string[];
  forward: number[];
}

export const ANYTHING: WorkerPolicy = { sandbox: 'off', allow: [], env: [], forward: [] };

/** This worker does no job of the run. Another one may. */
export class RunRefusedError extends BlockedError {
  override readonly code = 'CLUSTER';
}

/** The flags that give a worker this policy. */
export function flagsOf({ sandbox, allow, env, forward }: WorkerPolicy): string[] {
  if (sandbox === 'off') return ['--sandbox off'];

  return [
    ...allow.map((rule) => `--allow ${shellQuoted(rule)}`),
    ...env.map((name) => `--env ${name}`),
    ...forward.map((port) => `--forward ${port}`),
  ];
}

/** What the run asks for and the policy does not give. */
function excessOf(policy: WorkerPolicy, { sandbox, grants }: RunSpec): WorkerPolicy {
  const allowed = domainRules(policy.allow);
  const loopback = domainRules(grants?.allow ?? []).filter(
    ({ host, port }) =>
      isLoopback(host) && !allowed.some((own) => own.host === host && (own.port ?? port) === port),
  );

  return {
    sandbox,
    allow: loopback.map(({ text }) => text),
    env: (grants?.env ?? []).filter((name) => !policy.env.includes(name)),
    forward: (grants?.forward ?? []).filter((port) => !policy.forward.includes(port)),
  };
}

export async function assertAccepts(
  worker: string,
  policy: WorkerPolicy,
  run: RunSpec,
): Promise<void> {
  const excess = policy.sandbox === 'off' ? [] : flagsOf(excessOf(policy, run));
  if (excess.length > 0) {
    throw new RunRefusedError(
      `The worker ${worker} refuses work outside its sandbox, so nothing was run there. Its operator can allow what this run asks for with \`partitur worker ${excess.join(' ')}\`. Then resume.`,
    );
  }

  const needsSandbox = run.isSandboxed || policy.sandbox !== 'off';
  if (!needsSandbox || 'backend' in (await probeSandbox())) return;

  throw new RunRefusedError(
    `No sandbox works on the worker ${worker}, so nothing was run there. Install bubblewrap on it or stop it, or give both it and \`partitur resume\` the flag \`--sandbox off\`.`,
  );
}

/** What an agent hears of a command that asks for more than the policy gives, if it does. */
export async function objectionTo(
  policy: WorkerPolicy,
  call: WorkspaceCall,
): Promise<string | undefined> {
  if (policy.sandbox === 'off' || call.name !== 'bash' || !call.input.access) return undefined;

  const { command, access } = call.input;
  const rules = { allow: policy.allow, deny: [], containment: 'sandboxed' } as const;
  const { verdict } = await judge({ tool: 'bash', command, access }, rules);
  if (verdict === 'allow') return undefined;

  const rule = access === 'host' ? 'Host' : 'Network';
  return `Not run: the worker that has your worktree gives this command no ${access} access, whatever the run allows. Do without it, or report that you need it. Its operator can allow it with \`partitur worker --allow ${rule}\`.`;
}
