import { BlockedError } from '../../../machines/shared/errors.ts';
import { shellQuoted } from '../../../machines/shared/text.ts';
import { type DomainRule, domainRules, isLoopback } from '../../policy/domains.ts';
import { judge } from '../../policy/judge.ts';
import { probeSandbox } from '../../workspace/sandbox/probe.ts';
import type { Setup, WorkspaceCall } from '../../workspace/workspace.ts';
import type { RunSpec } from './work-requests.ts';

/** What a worker's operator lets runs have beyond its sandbox. A run must also ask for it. */
export interface WorkerPolicy {
  /** With `off`, a run may have anything, since a command outside the sandbox could take it. */
  sandbox: 'auto' | 'off';
  /** `Host`, `Network` and `Domain` rules. */
  allow: string[];
  env: string[];
  forward: number[];
}

export const UNRESTRICTED: WorkerPolicy = { sandbox: 'off', allow: [], env: [], forward: [] };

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

/** No wildcard stands for the worker's own loopback. */
function includes(own: DomainRule, { host, port }: DomainRule): boolean {
  const isBelow = own.host.startsWith('*') && host.endsWith(own.host.slice(1)) && !isLoopback(host);
  return (own.host === host || isBelow) && (own.port ?? port) === port;
}

async function gives(
  { sandbox, allow }: WorkerPolicy,
  command: string,
  access: 'host' | 'network',
) {
  if (sandbox === 'off') return true;

  const rules = { allow, deny: [], containment: 'sandboxed' } as const;
  return (await judge({ tool: 'bash', command, access }, rules)).verdict === 'allow';
}

/** A set-up is the run's own command, so it has the open network only as any other would. */
export async function narrowed(policy: WorkerPolicy, setup: Setup): Promise<Setup> {
  const mayBeOpen = await gives(policy, setup.command, 'network');
  return mayBeOpen ? setup : { ...setup, network: false, isNeverOpen: true };
}

/** What the run asks for and the policy does not give. */
function excessOf(policy: WorkerPolicy, { sandbox, grants }: RunSpec): WorkerPolicy {
  const allowed = domainRules(policy.allow);
  const asked = domainRules([...(grants?.allow ?? []), ...(grants?.setupAllow ?? [])]);
  const hosts = asked.filter((rule) => !allowed.some((own) => includes(own, rule)));

  return {
    sandbox,
    allow: hosts.map(({ text }) => text),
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
  if (call.name !== 'bash' || !call.input.access) return undefined;

  const { command, access } = call.input;
  if (await gives(policy, command, access)) return undefined;

  const rule = access === 'host' ? 'Host' : 'Network';
  return `Not run: the worker that has your worktree gives this command no ${access} access, whatever the run allows. Do without it, or report that you need it. Its operator can allow it with \`partitur worker --allow ${rule}\`.`;
}
