import { listOf } from '../../machines/shared/text.ts';
import { brokenRule, type Judgement, judge, type Operation, type Policy } from './judge.ts';
import { pathRules } from './paths.ts';

/** `because` says why no allow rule can settle the call. */
export type CallJudgement = Judgement & { because?: string };

/** An agent's own call answers to more than set-up and checks do: to path rules and `ask` rules. */
export async function judgeAgentCall(
  operation: Operation,
  policy: Policy & { ask: readonly string[] },
): Promise<CallJudgement> {
  const judgement = await judge(operation, policy);
  if (judgement.verdict === 'deny') return judgement;

  const verdict = judgement.verdict === 'noSandbox' ? 'noSandbox' : 'ask';
  const paths = pathRules(policy.deny).map(({ text }) => text);
  const isLoose =
    'command' in operation && (policy.containment !== 'sandboxed' || operation.access === 'host');
  if (isLoose && paths.length > 0) {
    return { verdict, because: `only the sandbox can hold ${listOf(paths, 3)}` };
  }

  const needsNoRule =
    'command' in operation && policy.containment === 'sandboxed' && !operation.access;
  const asking = needsNoRule ? undefined : await brokenRule(operation, policy.ask);
  return asking ? { verdict, because: `your settings ask about ${asking.text}` } : judgement;
}
