import type { HandlerContext } from '../../../machines/shared/definition.ts';
import type { Effect, Effects } from '../../../machines/shared/effects.ts';
import { settingsOf } from '../../../machines/shared/select.ts';
import type { Signal } from '../../../machines/shared/signals.ts';
import type { AgentCalls } from '../../agents/calls.ts';
import type { Cause } from '../../kernel/record.ts';
import type { Model } from '../../model/model.ts';
import { type Judgement, judge, type Operation } from '../../policy/judge.ts';
import type { Toolbox } from '../../tools/toolbox.ts';
import type { Branch } from '../../workspace/git/branch.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Conversations } from '../conversations.ts';

/** Takes up the user's rules as they are now. Resolves to the reason if they cannot be used. */
export type RenewRules = (
  hooksAt: string | null,
  run: Pick<Services, 'view' | 'tell'>,
) => Promise<string | undefined>;

/** What a run holds open while a process owns it. */
export interface RunDependencies {
  model: Model;
  agents: AgentCalls;
  toolbox: Toolbox;
  /** The user's deny rules, with those that reach into the checkout also from its root. */
  denyRules(): string[];
  renewRules: RenewRules;
  workspace: Workspace;
  branch: Branch;
  close(): Promise<void>;
}

/** What effects act with. */
export interface Services
  extends Omit<RunDependencies, 'close'>,
    Pick<HandlerContext, 'view' | 'root'> {
  conversations: Conversations;
  onText(agent: string, delta: string): void;
  onThought(agent: string, delta: string): void;
  /** Tells the charts something while an effect is under way. Resolves once that is synced. */
  tell(causes: Cause[]): Promise<unknown>;
  /** Resolves after the next record, and rejects if `signal` aborts first. */
  nextRecord(signal: AbortSignal): Promise<unknown>;
}

export interface EffectContext extends Services {
  id: string;
  signal: AbortSignal;
}

/** One handler for each effect whose kind fits the pattern. */
export type Handlers<Pattern extends string> = {
  [K in Extract<keyof Effects, Pattern>]: (
    effect: Effect<K>,
    context: EffectContext,
  ) => Promise<Signal>;
};

/** What the user's rules say of an operation, as things stand now. */
export async function judgeNow(operation: Operation, services: Services): Promise<Judgement> {
  const { allow, deny, sandbox } = settingsOf(services.view);
  const probed = async () =>
    (await services.workspace.isSandboxed()) ? 'sandboxed' : 'unavailable';

  return judge(operation, { allow, deny, containment: sandbox === 'off' ? 'off' : await probed() });
}
